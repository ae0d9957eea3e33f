/*
 * A stand-in keeps the record of a destroyed object, so that a stale handle is seen and never reused. A run that
 * measures its memory sets QUARANTINE, and then only that many records are kept in each source file.
 */
#include <stdatomic.h>
#include <stddef.h>

/* Takes a record that has just been destroyed, and returns an earlier one for the caller to free, or NULL. */
static inline void *quarantine(void *record) {
#ifdef QUARANTINE
    static void *_Atomic kept[QUARANTINE];
    static atomic_size_t count;
    return atomic_exchange(&kept[count++ % QUARANTINE], record);
#else
    return NULL;
#endif
}
