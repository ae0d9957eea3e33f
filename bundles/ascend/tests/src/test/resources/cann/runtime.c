/* AscendCL. Every call needs its object's device to be the calling thread's. */
#include <sys/prctl.h>
#include <time.h>

#include "cann.h"

#define MEMORY_BYTES (1ul << 30)

struct block {
    char *address;
    size_t bytes;
    int place;
    struct block *next;
};

struct event {
    int device;
    long recorded, reached;
    struct timespec time;
};

struct work {
    enum { COPY, FILL, RECORD, AWAIT, CALL } what;
    void *to;
    const void *from;
    size_t bytes;
    long number;
    void (*task)(void *);
    void (*give_up)(struct group *);
    struct group *group;
    struct work *next;
};

struct stream {
    int device;
    bool dead;
    long aborts;
    struct work *first;
    pthread_t thread;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int users, contexts[DEVICES];
static size_t allocated[DEVICES];
static struct block *blocks;
static const char *chip = "Ascend910B3";
static _Atomic int violations, objects;
static __thread int current = NOWHERE;
static __thread const char *message;

static int enter(void) { return pthread_mutex_lock(&lock); }

static void leave(int *unused) {
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static int fail(const char *text, int status) {
    message = text;
    return status;
}

#define LOCKED __attribute__((cleanup(leave))) int locked = enter()
#define ON_DEVICE \
    LOCKED; \
    REQUIRE(current >= 0, fail("the thread has no context", ACL_CONTEXT_NULL))
#define ON(object) \
    ON_DEVICE; \
    REQUIRE(object->device == current, fail("it is not in the current context", ACL_STREAM_CONTEXT))
#define ON_STREAM(stream) \
    ON(stream); \
    REQUIRE(!stream->dead, standin_violation("a destroyed stream", ACL_INVALID_PARAM))

int standin_violation(const char *what, int status) {
    fprintf(stderr, "CANN stand-in: %s\n", what);
    violations++;
    return status;
}

int standin_violations(void) { return violations; }
int standin_live_objects(void) { return objects; }
int standin_current_device(void) { return current; }

/* An Atlas A2, an Ascend 950, the first generation, whose name differs from the A2's by one digit, or a 310P. */
int standin_use_chip(int index) {
    chip = (const char *[]){"Ascend910B3", "Ascend950PR_9599", "Ascend910B", "Ascend310P3"}[index];
    return 0;
}

bool standin_is_chip(const char *name) { return strcmp(chip, name) == 0; }

const char *aclrtGetSocName(void) { return chip; }

const char *aclGetRecentErrMsg(void) {
    const char *text = message;
    message = NULL;
    return text;
}

int aclInit(const char *configuration) {
    LOCKED;
    return users++ == 0 ? 0 : ACL_REPEAT_INITIALIZE;
}

int aclFinalize(void) {
    LOCKED;
    users = 0;
    return standin_violation("the runtime was finalized for all its users", 0);
}

int aclrtResetDevice(int device) { return standin_violation("a device was reset for all its users", 0); }

#if RELEASE >= 805
int aclsysGetVersionStr(char *package, char *version) {
    bool is_runtime = strcmp(package, "runtime") == 0, is_hccl = strcmp(package, "hccl") == 0;
    REQUIRE(is_runtime || is_hccl || strcmp(package, "hcomm") == 0, ACL_INVALID_PARAM);
    snprintf(version, 128, "%d.%d.%d", RELEASE / 100, RELEASE % 100, is_runtime ? 0 : is_hccl ? 1 : 2);
    return 0;
}

int aclrtGetDeviceInfo(uint32_t device, int attribute, int64_t *value) {
    REQUIRE(device < DEVICES && attribute == 101, ACL_INVALID_PARAM);
    *value = 20;
    return 0;
}
#else
int aclrtGetVersion(int32_t *major, int32_t *minor, int32_t *patch) {
    *major = 1, *minor = 13, *patch = 0;
    return 0;
}

int aclsysGetCANNVersion(int package, char *version) {
    REQUIRE(package == 1, ACL_INVALID_PARAM);
    strcpy(memset(version, 0, 512), "8.1.RC1");
    return 0;
}

int aclGetDeviceCapability(uint32_t device, int attribute, int64_t *value) {
    REQUIRE(device < DEVICES && attribute == 0, ACL_INVALID_PARAM);
    *value = 20;
    return 0;
}
#endif

int aclrtGetDeviceCount(uint32_t *count) {
    const char *visible = getenv("ASCEND_RT_VISIBLE_DEVICES");
    REQUIRE(users > 0, ACL_UNINITIALIZED);
    REQUIRE(!visible || *visible, fail("no device is visible", ACL_NO_DEVICE));
    *count = DEVICES;
    return 0;
}

int aclrtSetDevice(int32_t device) {
    LOCKED;
    REQUIRE(users > 0, ACL_UNINITIALIZED);
    REQUIRE(device >= 0 && device < DEVICES, ACL_INVALID_DEVICE);
    contexts[current = device]++;
    return 0;
}

int aclrtGetCurrentContext(void **context) {
    ON_DEVICE;
    *context = &contexts[current];
    return 0;
}

int aclrtSetCurrentContext(int *context) {
    LOCKED;
    REQUIRE(context >= contexts && context < contexts + DEVICES && *context > 0, ACL_INVALID_PARAM);
    current = context - contexts;
    return 0;
}

int aclrtGetMemInfo(int attribute, size_t *available, size_t *total) {
    ON_DEVICE;
    REQUIRE(attribute == 1, ACL_INVALID_PARAM);
    *total = MEMORY_BYTES;
    *available = MEMORY_BYTES - allocated[current];
    return 0;
}

static int place_of(const char *address, size_t bytes) {
    for (struct block *block = blocks; block; block = block->next) {
        if (address >= block->address && address + bytes <= block->address + block->bytes) return block->place;
    }
    return NOWHERE;
}

int standin_place(const void *address, size_t bytes) {
    LOCKED;
    return place_of(address, bytes);
}

static int allocate(void **address, size_t bytes, bool on_host) {
    ON_DEVICE;
    REQUIRE(bytes > 0, ACL_INVALID_PARAM);
    REQUIRE(bytes <= MEMORY_BYTES - allocated[current], fail("the device is full", ACL_NO_MEMORY));
    REQUIRE(posix_memalign(address, 64, bytes) == 0, ACL_NO_MEMORY);
    struct block *block = malloc(sizeof *block);
    *block = (struct block){*address, bytes, on_host ? HOST : current, blocks};
    blocks = block;
    allocated[current] += on_host ? 0 : bytes;
    objects++;
    return 0;
}

static int release(void *address, bool on_host) {
    ON_DEVICE;
    struct block **link = &blocks;
    while (*link && (*link)->address != address) link = &(*link)->next;
    struct block *block = *link;
    REQUIRE(block && block->place == (on_host ? HOST : current), standin_violation("a bad free", ACL_INVALID_PARAM));
    allocated[current] -= on_host ? 0 : block->bytes;
    *link = block->next;
    free(block->address);
    free(block);
    objects--;
    return 0;
}

int aclrtMalloc(void **address, size_t bytes, int policy) { return allocate(address, bytes, false); }
int aclrtMallocHost(void **address, size_t bytes) { return allocate(address, bytes, true); }
int aclrtFree(void *address) { return release(address, false); }
int aclrtFreeHost(void *address) { return release(address, true); }

static void perform(struct work *work) {
    struct event *event = work->to;
    switch (work->what) {
        case COPY: memcpy(work->to, work->from, work->bytes); break;
        case FILL:
            if (place_of(work->to, work->bytes) == NOWHERE) standin_violation("memory was freed under a fill", 0);
            else memset(work->to, work->number, work->bytes);
            break;
        case RECORD:
            clock_gettime(CLOCK_MONOTONIC, &event->time);
            if (event->reached < work->number) event->reached = work->number;
            break;
        case AWAIT:
            while (event->reached < work->number) pthread_cond_wait(&changed, &lock);
            break;
        case CALL:
            pthread_mutex_unlock(&lock);
            work->task(work->to);
            pthread_mutex_lock(&lock);
    }
}

static void *run_stream(void *argument) {
    LOCKED;
    struct stream *stream = argument;
    while (!stream->dead) {
        struct work *work = stream->first;
        if (work) {
            perform(work);
            stream->first = work->next;
            free(work);
            pthread_cond_broadcast(&changed);
        } else {
            pthread_cond_wait(&changed, &lock);
        }
    }
    return NULL;
}

static int append(struct stream *stream, struct work work) {
    struct work **link = &stream->first;
    while (*link) link = &(*link)->next;
    *link = malloc(sizeof work);
    **link = work;
    return 0;
}

int standin_enqueue(void *handle, void (*task)(void *), void *argument) {
    struct stream *stream = handle;
    ON_STREAM(stream);
    return append(stream, (struct work){CALL, argument, .task = task});
}

int standin_enqueue_ranks(void *handle, struct task *task, void (*run)(void *), void (*give_up)(struct group *)) {
    struct stream *stream = handle;
    ON_STREAM(stream);
    return append(stream, (struct work){CALL, task, .task = run, .give_up = give_up, .group = task->group});
}

/* Streams and events are never freed, so that a stale handle is seen. */
int aclrtCreateStream(struct stream **made) {
    ON_DEVICE;
    struct stream *stream = *made = calloc(1, sizeof *stream);
    stream->device = current;
    objects++;
    return pthread_create(&stream->thread, NULL, run_stream, stream) || pthread_detach(stream->thread);
}

int aclrtDestroyStream(struct stream *stream) {
    ON_STREAM(stream);
    REQUIRE(!stream->first, standin_violation("a stream was destroyed under its work", ACL_INVALID_PARAM));
    stream->dead = true;
    objects--;
    return 0;
}

int aclrtSynchronizeStream(struct stream *stream) {
    ON_STREAM(stream);
    long aborts = stream->aborts;
    while (stream->first && stream->aborts == aborts) pthread_cond_wait(&changed, &lock);
    return stream->aborts == aborts ? 0 : fail("the stream is being aborted", ACL_STREAM_ABORT);
}

#if RELEASE >= 805
/* Ends the running task, and drops all after it. */
int aclrtStreamAbort(struct stream *stream) {
    ON_STREAM(stream);
    REQUIRE(!standin_is_chip("Ascend910B") && !standin_is_chip("Ascend310P3"), ACL_NOT_SUPPORTED);
    stream->aborts++;
    for (struct work *work = stream->first; work; work = work->next) {
        if (work->give_up) work->give_up(work->group);
    }
    for (struct work *dropped; stream->first && (dropped = stream->first->next); free(dropped)) {
        stream->first->next = dropped->next;
        if (dropped->give_up) free(dropped->to);
    }
    while (stream->first) pthread_cond_wait(&changed, &lock);
    return 0;
}
#endif

int aclrtStreamQuery(struct stream *stream, int *status) {
    ON_STREAM(stream);
    *status = stream->first ? 1 : 0;
    return 0;
}

/* The kinds are host to host, host to device, device to host, and device to device. */
static bool is_kind(int kind, const void *to, const void *from, size_t bytes) {
    return kind == (place_of(to, bytes) >= 0) + 2 * (place_of(from, bytes) >= 0);
}

int aclrtMemcpy(void *to, size_t capacity, const void *from, size_t bytes, int kind) {
    ON_DEVICE;
    REQUIRE(bytes <= capacity && is_kind(kind, to, from, bytes), ACL_INVALID_PARAM);
    memcpy(to, from, bytes);
    return 0;
}

int aclrtMemcpyAsync(void *to, size_t capacity, const void *from, size_t bytes, int kind, struct stream *stream) {
    ON_STREAM(stream);
    REQUIRE(bytes <= capacity && is_kind(kind, to, from, bytes), ACL_INVALID_PARAM);
    REQUIRE(kind != 0, fail("a copy within the host cannot be queued", ACL_NOT_SUPPORTED));
    REQUIRE(kind != 3 || ((uintptr_t)to | (uintptr_t)from) % 64 == 0, fail("it is not aligned", ACL_INVALID_PARAM));
    return append(stream, (struct work){COPY, to, from, bytes});
}

int aclrtMemset(void *address, size_t capacity, int32_t value, size_t bytes) {
    ON_DEVICE;
    REQUIRE(bytes <= capacity && value >= 0 && value < 256 && place_of(address, bytes) != NOWHERE, ACL_INVALID_PARAM);
    memset(address, value, bytes);
    return 0;
}

int aclrtMemsetAsync(void *address, size_t capacity, int32_t value, size_t bytes, struct stream *stream) {
    ON_STREAM(stream);
    REQUIRE(bytes <= capacity && value >= 0 && value < 256 && place_of(address, bytes) != NOWHERE, ACL_INVALID_PARAM);
    if (place_of(address, bytes) == HOST) return memset(address, value, bytes), 0; /* At once, whatever is queued. */
    return append(stream, (struct work){FILL, address, NULL, bytes, value});
}

int aclrtCreateEventExWithFlag(struct event **made, uint32_t flags) {
    ON_DEVICE;
    REQUIRE(flags == (0x1 | 0x8), fail("an event needs flags to be waited for and timed", ACL_INVALID_PARAM));
    *made = calloc(1, sizeof **made);
    (*made)->device = current;
    objects++;
    return 0;
}

int aclrtDestroyEvent(struct event *event) {
    ON(event);
    event->device = NOWHERE;
    objects--;
    return 0;
}

/* The real one may block, so it must not run on one of the threads that carry the JVM's virtual ones. */
int aclrtRecordEvent(struct event *event, struct stream *stream) {
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    REQUIRE(strncmp(thread, "ForkJoinPool", 12) != 0, ACL_INVALID_PARAM);
    ON_STREAM(stream);
    REQUIRE(event->device == current, ACL_STREAM_CONTEXT);
    return append(stream, (struct work){RECORD, event, .number = ++event->recorded});
}

int aclrtStreamWaitEvent(struct stream *stream, struct event *event) {
    ON_STREAM(stream);
    REQUIRE(event->device == current, fail("the event is another device's", ACL_INVALID_PARAM));
    return append(stream, (struct work){AWAIT, event, .number = event->recorded});
}

int aclrtQueryEventStatus(struct event *event, int *status) {
    ON(event);
    *status = event->reached == event->recorded;
    return 0;
}

int aclrtSynchronizeEvent(struct event *event) {
    ON_DEVICE;
    REQUIRE(event->device >= 0, ACL_INVALID_PARAM);
    perform(&(struct work){AWAIT, event, .number = event->recorded});
    return 0;
}

int aclrtEventElapsedTime(float *millis, struct event *start, struct event *end) {
    ON(end);
    REQUIRE(start->device == current && start->reached > 0 && end->reached > 0, ACL_INVALID_PARAM);
    *millis = (end->time.tv_sec - start->time.tv_sec) * 1e3 + (end->time.tv_nsec - start->time.tv_nsec) / 1e6;
    return 0;
}
