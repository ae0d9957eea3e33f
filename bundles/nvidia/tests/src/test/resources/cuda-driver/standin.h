/*
 * A stand-in for the CUDA driver, for tests alone. It has two devices, real memory, and a thread for each stream.
 *
 * It answers as docs/cuda-driver.md records, and is stricter in two ways. Every call needs its object's context to be
 * current. And what would crash or corrupt on the real driver, such as freeing memory under queued work, is counted as
 * a violation. It cannot run device code: a launch is recorded, and the tests' kernels have twins in kernels.c.
 */
#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef VERSION
#define VERSION 13000
#endif

#define DEVICES 2
#define PROCESSORS 4
#define MOST_PARAMETERS 16
#define ARGUMENT_BYTES 128
#define INTERNAL __attribute__((visibility("hidden")))

enum kind { MEMORY, PINNED, STREAM, EVENT, MODULE, FUNCTION, GRAPH, NODE, EXECUTABLE };

/* The start of everything that has a handle. It outlasts its object: see quarantine.h. */
struct object {
    enum kind kind;
    CUcontext context;
    bool dead;
    struct object *older;
};

struct CUctx_st {
    int device;
    int retains;
    size_t allocated;
    CUstream null_stream;       /* Only the runtime uses it, so it comes with cuCtxSetCurrent. */
    bool reaches[DEVICES];      /* the peers whose plain allocations it may use */
    bool pool_admits[DEVICES];  /* the peers that may use what its pool allocates */
};

struct allocation {
    struct object is;
    char *start;
    size_t bytes;
    bool pooled, pending; /* A pool's allocation is pending until its stream has reached it. */
};

/* What the stand-in keeps in the opaque bytes of a CUtensorMap. */
struct tensor_map {
    char *data;
    size_t element, extents[5], strides[5];
    unsigned short rank, tile[5];
    bool fills_with_nan;
};

struct CUfunc_st {
    struct object is;
    CUmodule module;
    char name[200];
    int parameters;
    size_t sizes[MOST_PARAMETERS];
    int shared_limit;
    int cache_config;
    bool allows_large_clusters;
};

/* One piece of work, in a stream or in a graph. */
struct work {
    enum { COPY, FILL, LAUNCH, HOST_CALL, CHILD, RECORD, AWAIT, ALLOCATE, FREE } what;
    char *to;
    const char *from;
    size_t bytes;
    unsigned char value;
    CUfunction function;
    size_t threads, blocks;
    unsigned cluster;
    bool cooperative;
    _Alignas(16) char arguments[MOST_PARAMETERS][ARGUMENT_BYTES];
    CUhostFn host_function;
    void *data;
    CUgraph graph;
    CUevent event;
    long recording;
    struct work *next;
};

extern INTERNAL struct CUctx_st contexts[DEVICES];
extern INTERNAL pthread_mutex_t big_lock;
extern INTERNAL pthread_cond_t changed;

INTERNAL int lock(void);
INTERNAL void unlock(int *unused);
INTERNAL CUresult injected(const char *function);
INTERNAL CUcontext current(void);
INTERNAL CUresult violation(const char *what);
INTERNAL void *make(enum kind kind, size_t size);
INTERNAL void bury(void *handle);
INTERNAL bool is_live(const void *handle, enum kind kind);
INTERNAL bool is_allocated(const void *address, size_t bytes);
INTERNAL bool is_pageable(const void *address);
INTERNAL bool is_pending(const void *address);
INTERNAL bool is_reachable(const void *address, size_t bytes, CUcontext from);
INTERNAL struct allocation *allocation_at(const char *address);
INTERNAL CUresult allocate(enum kind kind, void **address, size_t bytes);
INTERNAL CUresult release(enum kind kind, void *address);
INTERNAL void *global_of(CUmodule module, const char *name);
INTERNAL CUresult enqueue(CUstream stream, struct work work);
INTERNAL void perform(struct work *work);
INTERNAL void run_kernel(struct work *work);
INTERNAL void run_graph(CUgraph graph);
INTERNAL CUgraph new_graph(void);
INTERNAL void append_to_graph(CUgraph graph, struct work work);

#define REQUIRE(condition, status) \
    if (!(condition)) return status

/* Opens every function: takes the lock until it returns, and fails if a test has asked for that. */
#define ENTER() \
    __attribute__((cleanup(unlock))) int locked = lock(); \
    CUresult injection = injected(__func__); \
    REQUIRE(injection == CUDA_SUCCESS, injection)

#define ENTER_CONTEXT() \
    ENTER(); \
    REQUIRE(current() && current()->retains > 0, CUDA_ERROR_INVALID_CONTEXT)

#define USE(handle, kind) \
    REQUIRE(is_live(handle, kind), violation("a stale " #kind " handle")); \
    REQUIRE(((struct object *)(handle))->context == current(), CUDA_ERROR_INVALID_CONTEXT)
