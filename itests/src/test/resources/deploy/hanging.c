/* A library that never finishes loading. It makes the file MARK first, so that a test knows when it hangs. */
#include <fcntl.h>
#include <unistd.h>

__attribute__((constructor)) static void hang(void) {
    close(creat(MARK, 0600));
    for (;;) {
        pause();
    }
}

int __tvm_ffi_never(void) {
    return 0;
}
