/* Streams, the work that they run, events and capture. */
#include "standin.h"
#include <time.h>

struct CUstream_st {
    struct object is;
    struct work *first, *last;
    CUgraph capture;
    bool capture_broken;
};

struct CUevent_st {
    struct object is;
    long recorded, reached;
    double milliseconds;
};

static bool is_usable(const void *address, size_t bytes) { return is_pageable(address) || is_allocated(address, bytes); }

/* Runs on a stream's thread, with the lock held. */
void perform(struct work *work) {
    struct timespec now;
    if ((work->what == COPY && is_pending(work->from)) || (work->what <= FILL && is_pending(work->to)))
        violation("memory was used before its stream had allocated it");
    switch (work->what) {
    case ALLOCATE: allocation_at(work->to)->pending = false; break;
    case FREE: release(MEMORY, work->to); break;
    case COPY:
        if (is_usable(work->to, work->bytes) && is_usable(work->from, work->bytes))
            memcpy(work->to, work->from, work->bytes);
        else
            violation("memory was freed under a copy");
        break;
    case FILL:
        if (is_allocated(work->to, work->bytes))
            memset(work->to, work->value, work->bytes);
        else
            violation("memory was freed under a fill");
        break;
    case LAUNCH: run_kernel(work); break;
    case CHILD: run_graph(work->graph); break;
    case HOST_CALL:
        unlock(NULL);
        work->host_function(work->data);
        lock();
        break;
    case RECORD:
        clock_gettime(CLOCK_MONOTONIC, &now);
        work->event->milliseconds = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
        if (work->recording > work->event->reached) work->event->reached = work->recording;
        break;
    case AWAIT:
        while (work->event->reached < work->recording) pthread_cond_wait(&changed, &big_lock);
        break;
    }
}

static void *run_stream(void *argument) {
    CUstream stream = argument;
    lock();
    while (stream->first || !stream->is.dead) {
        struct work *work = stream->first;
        if (!work) {
            pthread_cond_wait(&changed, &big_lock);
            continue;
        }
        perform(work);
        stream->first = work->next;
        free(work);
        pthread_cond_broadcast(&changed);
    }
    unlock(NULL);
    return NULL;
}

CUresult enqueue(CUstream stream, struct work work) {
    if (!stream) stream = current()->null_stream;
    USE(stream, STREAM);
    if (stream->capture) {
        REQUIRE(work.what <= HOST_CALL, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        append_to_graph(stream->capture, work);
        return CUDA_SUCCESS;
    }
    struct work *queued = malloc(sizeof work);
    *queued = work;
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    pthread_cond_broadcast(&changed);
    return CUDA_SUCCESS;
}

static CUresult drain(CUstream stream) {
    if (stream->capture) {
        stream->capture_broken = true;
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    while (stream->first) pthread_cond_wait(&changed, &big_lock);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
    pthread_t thread;
    *stream = make(STREAM, sizeof **stream);
    REQUIRE(pthread_create(&thread, NULL, run_stream, *stream) == 0, CUDA_ERROR_OUT_OF_MEMORY);
    pthread_detach(thread);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    ENTER_CONTEXT();
    USE(stream, STREAM);
    REQUIRE(!stream->capture, violation("a stream was destroyed during its capture"));
    bury(stream);
    pthread_cond_broadcast(&changed);
    return CUDA_SUCCESS;
}

static CUresult synchronize(CUstream stream) {
    ENTER_CONTEXT();
    if (!stream) stream = current()->null_stream;
    USE(stream, STREAM);
    return drain(stream);
}

/* An injected failure comes after the wait: a real one reports work that has ended, and leaves none running. */
CUresult cuStreamSynchronize(CUstream stream) {
    CUresult status = synchronize(stream);
    ENTER();
    return status;
}

CUresult cuStreamQuery(CUstream stream) {
    ENTER_CONTEXT();
    USE(stream, STREAM);
    return stream->first ? CUDA_ERROR_NOT_READY : drain(stream);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    ENTER_CONTEXT();
    struct work copy = {.what = COPY, .to = (char *)to, .from = (char *)from, .bytes = bytes};
    REQUIRE(is_usable(copy.to, bytes) && is_usable(copy.from, bytes), CUDA_ERROR_INVALID_VALUE);
    return enqueue(stream, copy);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream) {
    ENTER_CONTEXT();
    REQUIRE(is_allocated((void *)address, bytes), CUDA_ERROR_INVALID_VALUE);
    return enqueue(stream, (struct work){.what = FILL, .to = (char *)address, .value = value, .bytes = bytes});
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    ENTER_CONTEXT();
    return enqueue(stream, (struct work){.what = HOST_CALL, .host_function = function, .data = data});
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == CU_EVENT_DEFAULT, CUDA_ERROR_INVALID_VALUE);
    *event = make(EVENT, sizeof **event);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    ENTER_CONTEXT();
    USE(event, EVENT);
    bury(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER_CONTEXT();
    USE(event, EVENT);
    return enqueue(stream, (struct work){.what = RECORD, .event = event, .recording = ++event->recorded});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(is_live(event, EVENT), violation("a wait for a stale event"));
    return enqueue(stream, (struct work){.what = AWAIT, .event = event, .recording = event->recorded});
}

CUresult cuEventQuery(CUevent event) {
    ENTER_CONTEXT();
    USE(event, EVENT);
    return event->reached < event->recorded ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER_CONTEXT();
    USE(event, EVENT);
    perform(&(struct work){.what = AWAIT, .event = event, .recording = event->recorded});
    return CUDA_SUCCESS;
}

#if VERSION < 13000
#undef cuEventElapsedTime
#endif
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    ENTER_CONTEXT();
    USE(start, EVENT);
    USE(end, EVENT);
    REQUIRE(start->recorded && end->recorded, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(start->reached == start->recorded && end->reached == end->recorded, CUDA_ERROR_NOT_READY);
    *milliseconds = end->milliseconds - start->milliseconds;
    return CUDA_SUCCESS;
}

/* The other modes tie the capture to one thread, which a virtual thread cannot keep. */
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    ENTER_CONTEXT();
    USE(stream, STREAM);
    REQUIRE(mode == CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    stream->capture = new_graph();
    stream->capture_broken = false;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    ENTER_CONTEXT();
    USE(stream, STREAM);
    REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    ((struct object *)stream->capture)->dead = stream->capture_broken;
    *graph = stream->capture_broken ? NULL : stream->capture;
    stream->capture = NULL;
    return *graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}
