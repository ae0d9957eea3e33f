/*
 * Prints how the real CUDA driver answers right and wrong calls: the source of docs/cuda-driver.md.
 *
 *   cc -I"$CUDA_HOME/include" scripts/observe-driver.c -o observe-driver -ldl -pthread
 *   ./observe-driver [FILE KERNEL]
 *
 * Each case runs in a process of its own, since some leave a context unusable and some crash. With FILE, which is PTX
 * or a cubin of KERNEL(float a, float *x, float *y, int n) doing y += a * x, it runs that and checks the result instead.
 */
#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *driver;

/* The header's macros pick the symbol, such as cuMemAlloc_v2, before it is turned into text. */
#define TEXT(name) #name
#define CALL(name, ...) ((__typeof__(&name))dlsym(driver, TEXT(name)))(__VA_ARGS__)
#define SHOW(label, name, ...) show(label, CALL(name, __VA_ARGS__))
#define MUST(name, ...) must(#name, CALL(name, __VA_ARGS__))

static void show(const char *label, CUresult status) {
    const char *name = "?";
    CALL(cuGetErrorName, status, &name);
    printf("  %-58s %d %s\n", label, status, name);
}

static void must(const char *function, CUresult status) {
    if (status != CUDA_SUCCESS) {
        show(function, status);
        exit(1);
    }
}

static const char PTX[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".entry store(.param .u64 to, .param .u32 value) { .reg .u64 a; .reg .u32 v;"
                          " ld.param.u64 a, [to]; ld.param.u32 v, [value]; st.global.u32 [a], v; ret; }";

static CUcontext context;
static CUstream stream;
static CUdeviceptr memory;
static CUmodule module;
static CUfunction store;

static void set_up(void) {
    MUST(cuInit, 0);
    MUST(cuDevicePrimaryCtxRetain, &context, 0);
    MUST(cuCtxSetCurrent, context);
    MUST(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    MUST(cuMemAlloc, &memory, 1024);
    MUST(cuModuleLoadData, &module, PTX);
    MUST(cuModuleGetFunction, &store, module, "store");
}

static CUresult launch(CUdeviceptr to, unsigned grid, unsigned block, unsigned shared) {
    unsigned value = 7;
    return CALL(cuLaunchKernel, store, grid, 1, 1, block, 1, 1, shared, stream, (void *[]){&to, &value}, NULL);
}

static void before_init(void) {
    int number = -1;
    const char *text = "unset";
    SHOW("cuDriverGetVersion", cuDriverGetVersion, &number);
    printf("  version %d\n", number);
    number = -1;
    SHOW("cuDeviceGetCount", cuDeviceGetCount, &number);
    printf("  count %d\n", number);
    SHOW("cuGetErrorString of an unknown code", cuGetErrorString, 12345, &text);
    printf("  text %s\n", text ? text : "NULL");
    SHOW("cuInit(1)", cuInit, 1);
}

static void no_visible_device(void) {
    int count = -1;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    SHOW("cuInit", cuInit, 0);
    SHOW("cuDeviceGetCount", cuDeviceGetCount, &count);
    unsetenv("CUDA_VISIBLE_DEVICES");
    SHOW("cuInit again with the variable unset", cuInit, 0);
}

static void *without_context(void *unused) {
    CUcontext current = context;
    CUdeviceptr other;
    CUstream another;
    SHOW("new thread: cuCtxGetCurrent", cuCtxGetCurrent, &current);
    printf("  current is %s\n", current ? "inherited" : "NULL");
    SHOW("new thread: cuMemAlloc", cuMemAlloc, &other, 16);
    SHOW("new thread: cuStreamCreate", cuStreamCreate, &another, 0);
    SHOW("new thread: cuMemsetD8Async on a stream", cuMemsetD8Async, memory, 0, 16, stream);
    show("new thread: cuLaunchKernel on a stream", launch(memory, 1, 1, 0));
    SHOW("new thread: cuStreamSynchronize", cuStreamSynchronize, stream);
    SHOW("new thread: cuStreamSynchronize(NULL)", cuStreamSynchronize, NULL);
    SHOW("new thread: cuMemFree", cuMemFree, memory);
    return unused;
}

static void contexts(void) {
    pthread_t thread;
    CUcontext again;
    CUdevice device;
    set_up();
    SHOW("cuDeviceGet(99)", cuDeviceGet, &device, 99);
    pthread_create(&thread, NULL, without_context, NULL);
    pthread_join(thread, NULL);
    MUST(cuDevicePrimaryCtxRelease, 0);
    SHOW("after the last release: cuMemAlloc", cuMemAlloc, &memory, 16);
    SHOW("one release too many", cuDevicePrimaryCtxRelease, 0);
    MUST(cuDevicePrimaryCtxRetain, &again, 0);
    printf("  retained again: %s handle\n", again == context ? "the same" : "another");
}

static void allocations(void) {
    CUdeviceptr other = 1;
    char host[2048] = {0};
    set_up();
    printf("  address modulo 512: %llu\n", memory % 512);
    SHOW("cuMemAlloc of 0 bytes", cuMemAlloc, &other, 0);
    SHOW("cuMemAlloc of 1 PiB", cuMemAlloc, &other, 1ULL << 50);
    SHOW("copy 1025 bytes into 1024", cuMemcpyHtoDAsync, memory, host, 1025, stream);
    SHOW("copy 0 bytes", cuMemcpyHtoDAsync, memory, host, 0, stream);
    SHOW("fill 1025 bytes of 1024", cuMemsetD8Async, memory, 0, 1025, stream);
    SHOW("fill words at an odd address", cuMemsetD32Async, memory + 1, 0, 1, stream);
    SHOW("cuMemFree of an inner address", cuMemFree, memory + 8);
    SHOW("cuMemFree(0)", cuMemFree, 0);
    MUST(cuMemFree, memory);
    SHOW("cuMemFree twice", cuMemFree, memory);
    SHOW("copy into freed memory", cuMemcpyHtoDAsync, memory, host, 8, stream);
}

static sem_t go;

static void hold_stream(void *unused) {
    CUdeviceptr other;
    (void)unused;
    SHOW("in a host function: cuMemAlloc", cuMemAlloc, &other, 16);
    sem_wait(&go);
}

static void queues_and_events(void) {
    CUevent start, end, untimed;
    float ms;
    set_up();
    sem_init(&go, 0, 0);
    MUST(cuEventCreate, &start, 0);
    MUST(cuEventCreate, &end, 0);
    MUST(cuEventCreate, &untimed, CU_EVENT_DISABLE_TIMING);
    SHOW("query an event never recorded", cuEventQuery, start);
    SHOW("elapsed time of events never recorded", cuEventElapsedTime, &ms, start, end);
    MUST(cuEventRecord, start, stream);
    MUST(cuLaunchHostFunc, stream, hold_stream, NULL);
    MUST(cuEventRecord, end, stream);
    MUST(cuEventRecord, untimed, stream);
    SHOW("query a busy stream", cuStreamQuery, stream);
    SHOW("elapsed time before the end", cuEventElapsedTime, &ms, start, end);
    SHOW("destroy a busy stream", cuStreamDestroy, stream);
    sem_post(&go);
    SHOW("synchronize its last event", cuEventSynchronize, untimed);
    SHOW("elapsed time to an untimed event", cuEventElapsedTime, &ms, start, untimed);
}

static void modules_and_launches(void) {
    CUmodule other;
    CUfunction function;
    size_t offset, size;
    set_up();
    SHOW("load text that is no PTX", cuModuleLoadData, &other, "hello");
    SHOW("load PTX with a syntax error", cuModuleLoadData, &other, ".version 7.0\n.target sm_75\noops");
    SHOW("load PTX of a future version", cuModuleLoadData, &other, ".version 99.0\n.target sm_75\n.address_size 64\n");
    SHOW("get an unknown function", cuModuleGetFunction, &function, module, "none");
    SHOW("cuFuncGetParamInfo(1)", cuFuncGetParamInfo, store, 1, &offset, &size);
    printf("  offset %zu, size %zu\n", offset, size);
    SHOW("cuFuncGetParamInfo past the last", cuFuncGetParamInfo, store, 2, &offset, &size);
    show("launch with grid 0", launch(memory, 0, 1, 0));
    show("launch with block 1025", launch(memory, 1, 1025, 0));
    show("launch with 49 KiB of shared memory", launch(memory, 1, 1, 49 << 10));
    SHOW("launch with no argument array", cuLaunchKernel, store, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    show("launch that stores to address 8", launch(8, 1, 1, 0));
    SHOW("then cuStreamSynchronize", cuStreamSynchronize, stream);
    SHOW("then cuMemAlloc", cuMemAlloc, &memory, 16);
    SHOW("then cuDevicePrimaryCtxReset", cuDevicePrimaryCtxReset, 0);
    SHOW("then cuDevicePrimaryCtxRetain", cuDevicePrimaryCtxRetain, &context, 0);
}

static void graphs(void) {
    CUgraph graph = NULL;
    CUgraphExec exec;
    CUgraphNode nodes[4];
    size_t count = 4;
    set_up();
    SHOW("end a capture never begun", cuStreamEndCapture, stream, &graph);
    SHOW("capture the NULL stream", cuStreamBeginCapture, NULL, CU_STREAM_CAPTURE_MODE_RELAXED);
    MUST(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    MUST(cuMemsetD8Async, memory, 0, 16, stream);
    must("launch", launch(memory, 1, 1, 0));
    MUST(cuStreamEndCapture, stream, &graph);
    memset(nodes, 1, sizeof nodes);
    SHOW("cuGraphGetNodes with room for 4 of 2", cuGraphGetNodes, graph, nodes, &count);
    printf("  count %zu, spare entries %s\n", count, nodes[3] ? "untouched" : "NULL");
    count = 0;
    SHOW("cuGraphGetNodes with an array and count 0", cuGraphGetNodes, graph, nodes, &count);
    MUST(cuGraphInstantiate, &exec, graph, 0);
    MUST(cuGraphDestroy, graph);
    SHOW("launch after its graph is destroyed", cuGraphLaunch, exec, stream);
    MUST(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    SHOW("synchronize during a capture", cuStreamSynchronize, stream);
    SHOW("then end the capture", cuStreamEndCapture, stream, &graph);
}

static void destroyed_stream(void) {
    set_up();
    MUST(cuStreamDestroy, stream);
    SHOW("cuStreamSynchronize", cuStreamSynchronize, stream);
    SHOW("cuStreamDestroy", cuStreamDestroy, stream);
}

static void unloaded_module(void) {
    set_up();
    MUST(cuModuleUnload, module);
    show("launch its function", launch(memory, 1, 1, 0));
    SHOW("cuModuleUnload", cuModuleUnload, module);
}

static void signals_and_unloading(void) {
    set_up();
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
            printf("  handles SIG%s\n", sigabbrev_np(number));
        }
    }
    MUST(cuDevicePrimaryCtxRelease, 0);
    dlclose(driver);
    printf("  after dlclose: %s\n", dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) ? "still loaded" : "unloaded");
}

static int run_saxpy(const char *file, const char *kernel) {
    enum { N = 100000 };
    static float x[N], y[N], result[N];
    float a = 2;
    int n = N, wrong = 0;
    CUdeviceptr device_x, device_y;
    CUfunction saxpy;
    for (int i = 0; i < N; i++) x[i] = (float)(rand() % 1000), y[i] = (float)(rand() % 1000);
    set_up();
    MUST(cuModuleLoad, &module, file);
    MUST(cuModuleGetFunction, &saxpy, module, kernel);
    MUST(cuMemAlloc, &device_x, sizeof x);
    MUST(cuMemAlloc, &device_y, sizeof y);
    MUST(cuMemcpyHtoD, device_x, x, sizeof x);
    MUST(cuMemcpyHtoD, device_y, y, sizeof y);
    MUST(cuLaunchKernel, saxpy, (N + 255) / 256, 1, 1, 256, 1, 1, 0, NULL, (void *[]){&a, &device_x, &device_y, &n}, NULL);
    MUST(cuMemcpyDtoH, result, device_y, sizeof y);
    for (int i = 0; i < N; i++) wrong += result[i] != a * x[i] + y[i];
    printf("%s: %d of %d results are wrong\n", file, wrong, N);
    return wrong != 0;
}

#define CASE(function) {#function, function}

int main(int count, char **arguments) {
    static const struct { const char *name; void (*run)(void); } cases[] = {
        CASE(before_init), CASE(no_visible_device), CASE(contexts),        CASE(allocations),
        CASE(queues_and_events), CASE(modules_and_launches), CASE(graphs), CASE(destroyed_stream),
        CASE(unloaded_module), CASE(signals_and_unloading)};
    setbuf(stdout, NULL);
    if (!(driver = dlopen("libcuda.so.1", RTLD_NOW))) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    if (count == 3) return run_saxpy(arguments[1], arguments[2]);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int status;
        printf("%s\n", cases[i].name);
        if (fork() == 0) {
            alarm(30);
            cases[i].run();
            exit(0);
        }
        wait(&status);
        if (WIFSIGNALED(status)) printf("  ended by SIG%s\n", sigabbrev_np(WTERMSIG(status)));
    }
    return 0;
}
