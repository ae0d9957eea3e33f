/* The launches of SAXPY and the copies that a C program makes. It is given the functions, so it builds with no CUDA. */
typedef int launch_kernel(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared,
                          void *stream, void **arguments, void **extra);

int launch_loop(launch_kernel *launch, void *function, void *stream, float *x, float *y, int size, int count) {
    float a = 2;
    void *arguments[] = {&a, &x, &y, &size};
    int status = 0;
    for (int i = 0; i < count && status == 0; i++) status = launch(function, 1, 1, 1, size, 1, 1, 0, stream, arguments, 0);
    return status;
}

int copy_loop(int (*copy)(void *, void *, unsigned long, void *), void *stream, float *from, float *to, long bytes, int count) {
    int status = 0;
    for (int i = 0; i < count && status == 0; i++) status = copy(to, from, bytes, stream);
    return status;
}
