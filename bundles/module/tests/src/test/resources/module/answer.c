/* A kernel whose function answer() returns ANSWER. -DON_LOAD and -DON_CALL are statements, and -DABOVE declarations. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef ON_LOAD
#define ON_LOAD
#endif
#ifndef ON_CALL
#define ON_CALL
#endif
#ifdef ABOVE
ABOVE;
#endif

enum { TYPE_INT = 1, CELLS = 16 };

typedef struct {
    int32_t type;
    uint32_t padding;
    int64_t value;
} Any;

/* Spread over the file, so that a mixture of two builds gives neither's answer. */
static const volatile int cells[CELLS][2048] = {[0 ... CELLS - 1] = {ANSWER}};

__attribute__((constructor)) static void on_load(void) { ON_LOAD; }

int __tvm_ffi_answer(void *self, const Any *arguments, int32_t count, Any *result) {
    (void)self, (void)arguments, (void)count;
    ON_CALL;
    *result = (Any){TYPE_INT, 0, cells[0][0] == cells[CELLS - 1][0] ? cells[0][0] : -1};
    return 0;
}
