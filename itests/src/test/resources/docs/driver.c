/* Release 13.1 of the library that docs/bindings.md binds. */
typedef struct {
    char name[256];
    long memory;
    int max_grid[3];
    void *next;
} Properties;

Properties properties(void) { return (Properties){"card", 1L << 33, {7, 8, 9}}; }
int driverVersion(void) { return 13010; }
int memAlloc_v2(long *pointer, long bytes) { return *pointer = 0x1000 + bytes, 0; }
int elapsed(float *millis) { return -1; }
int elapsed_v2(float *millis) { return *millis = 1.5f, 0; }
int edges(void *data, long *count) { return *count = 3, 0; }
