/* A kernel in the TVM-FFI calling convention that imports nothing: shift(n) is n + SHIFT. */
#include <stdint.h>

enum { TYPE_INT = 1 };

typedef struct {
    int32_t type;
    uint32_t padding;
    int64_t value;
} Any;

int __tvm_ffi_shift(void *self, const Any *arguments, int32_t count, Any *result) {
    (void)self;
    if (count == 1 && arguments[0].type == TYPE_INT) {
        *result = (Any){TYPE_INT, 0, arguments[0].value + SHIFT};
    }
    return 0;
}
