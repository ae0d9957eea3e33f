/* The library of the fixture backend. -DID gives each build a number, which is also its major version. */
#include <fcntl.h>
#include <unistd.h>

int library_id(void) { return ID; }

#ifndef WITHOUT_ADD
int add(int a, int b) { return a + b; }
#endif

#ifdef WITH_NEGATE
int negate(int a) { return -a; }
#endif

#ifdef NEEDS_SIBLING
int sibling_value(void);
int from_sibling(void) { return sibling_value(); }
#endif

#ifdef IS_SIBLING
int sibling_value(void) { return 21; }
#endif

/* Works on the result, so that this library's frame stays on the stack during the callback. */
int apply_and_add_id(int (*function)(int), int value) { return function(value) + ID; }

/* Blocks in this library until a byte is written to the named pipe. */
int read_byte(const char *pipe) {
    unsigned char byte = 0;
    int file = open(pipe, O_RDONLY);
    int count = (int)read(file, &byte, 1);
    close(file);
    return count == 1 ? byte : -1;
}
