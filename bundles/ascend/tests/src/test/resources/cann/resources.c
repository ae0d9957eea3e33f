/* The resource functions of libhcomm.so. */
#include <unistd.h>

#include "cann.h"

enum { HCCS, ROCE };

struct thread_config {
    struct header header;
    uint16_t notifies;
    uint8_t reserved[14];
};

struct endpoint {
    int protocol;
    int rank;
    uint8_t rest[152];
};

struct link {
    struct header header;
    struct endpoint from, to;
    int protocol;
    uint8_t rest[124];
};

struct channel_description {
    struct header header;
    uint32_t peer;
    int protocol;
    struct endpoint local, remote;
    uint32_t notifies;
    struct tagged **memories;
    uint32_t memory_count;
    uint8_t attributes[128];
};

static bool is_header(struct header header, uint32_t magic, uint32_t size) {
    return header.version == 1 && header.magic == magic && header.size == size && header.reserved == 0;
}

static bool is_tag(const char *tag) {
    REQUIRE(tag, standin_violation("a null tag", false));
    return *tag && strlen(tag) <= 255;
}

static struct tagged *find(struct tagged *table, const char *tag, int engine) {
    for (struct tagged *entry = table; entry < table + MOST_TAGS; entry++) {
        if (strcmp(entry->tag, tag) == 0 && (!*tag || entry->engine == engine)) return entry;
    }
    return NULL;
}

static struct tagged *add(struct tagged *table, const char *tag, int engine) {
    struct tagged *entry = find(table, "", 0);
    entry->engine = engine;
    strcpy(entry->tag, tag);
    return entry;
}

/* A handle shows its engine, its count of notifies and its index, one hexadecimal field each, for tests to read. */
static uint64_t thread_handle(struct comm *comm, int engine, uint64_t notifies, uint32_t index) {
    if (comm->threads[engine] <= index) comm->threads[engine] = index + 1;
    return (uint64_t)engine << 24 | notifies << 8 | index;
}

int HcclThreadAcquire(struct comm *comm, int engine, uint32_t count, uint32_t notifies, uint64_t *threads) {
    USE(comm);
    REQUIRE((engine == CPU_TS || engine == AICPU_TS) && count > 0 && notifies <= 65535, E_PARA);
    REQUIRE(RELEASE > 900 || comm->notifies + count * notifies <= 64, E_UNAVAIL);
    comm->notifies += count * notifies;
    for (uint32_t i = 0; i < count; i++) threads[i] = thread_handle(comm, engine, notifies, i);
    return 0;
}

int HcclGetHcclBuffer(struct comm *comm, void **address, uint64_t *bytes) {
    USE(comm);
    *address = comm->staging;
    *bytes = STAGING_BYTES;
    return 0;
}

int HcclEngineCtxCreate(struct comm *comm, const char *tag, int engine, uint64_t bytes, void **address) {
    USE(comm);
    REQUIRE(is_tag(tag) && engine >= 0 && engine < ENGINES && !find(comm->contexts, tag, engine), E_PARA);
    REQUIRE(aclrtMalloc(address, bytes, 0) == 0, E_RUNTIME);
    add(comm->contexts, tag, engine)->memory = (struct memory){0, memset(*address, 0, bytes), bytes};
    return 0;
}

int HcclEngineCtxGet(struct comm *comm, const char *tag, int engine, void **address, uint64_t *bytes) {
    USE(comm);
    REQUIRE(is_tag(tag), E_PARA);
    struct tagged *context = find(comm->contexts, tag, engine);
    REQUIRE(context, E_NOT_FOUND);
    *address = context->memory.address;
    *bytes = context->memory.bytes;
    return 0;
}

int HcclEngineCtxCopy(struct comm *comm, int engine, const char *tag, const void *data, uint64_t bytes,
                      uint64_t offset) {
    USE(comm);
    struct tagged *context = find(comm->contexts, tag, engine);
    REQUIRE(context && offset + bytes <= context->memory.bytes, standin_violation("a copy outside a context", E_PARA));
    memcpy((char *)context->memory.address + offset, data, bytes);
    return 0;
}

int HcclRankGraphGetLayers(struct comm *comm, uint32_t **layers, uint32_t *count) {
    static uint32_t both[] = {0, 1};
    USE(comm);
    *layers = both;
    *count = 2;
    return 0;
}

/* Layer 0 has an HCCS link and layer 1 a RoCE link. Each call overwrites what the last one returned. */
int HcclRankGraphGetLinks(struct comm *comm, uint32_t layer, uint32_t from, uint32_t to, struct link **links,
                          uint32_t *count) {
    static __thread struct link link;
    USE(comm);
    REQUIRE(layer < 2 && from < comm->size && to < comm->size && from != to, E_PARA);
    link = (struct link){{1, 0x0f0e0f0f, sizeof link}, {layer, from}, {layer, to}, layer};
    *links = &link;
    *count = 1;
    return 0;
}

int HcclChannelAcquire(struct comm *comm, int engine, const struct channel_description *wanted, uint32_t count,
                       uint64_t *handles) {
    USE(comm);
    REQUIRE(count == 1 && is_header(wanted->header, 0x0f0f0f0f, 496) && wanted->peer < comm->size, E_PARA);
    REQUIRE(wanted->local.rank == comm->rank && wanted->remote.rank == wanted->peer, E_PARA);
    REQUIRE(wanted->protocol == wanted->local.protocol && wanted->attributes[0] == 0xff, E_PARA);
    REQUIRE(wanted->notifies <= 64, E_PARA);
    REQUIRE(engine != CCU && (engine != CPU || wanted->protocol == ROCE), E_NOT_SUPPORT);
    struct channel *channel = &comm->channels[wanted->peer];
    if (!channel->offered) { /* A later call gets the first channel as it is. */
        channel->peer = wanted->peer;
        channel->memories[0] = (struct memory){0, comm->staging, STAGING_BYTES};
        channel->tags[0] = "HcclBuffer";
        for (channel->count = 1; channel->count <= wanted->memory_count; channel->count++) {
            channel->memories[channel->count] = wanted->memories[channel->count - 1]->memory;
            channel->tags[channel->count] = wanted->memories[channel->count - 1]->tag;
        }
        channel->offered = true;
    }
    struct comm *peer = standin_find_rank(comm->group, wanted->peer);
    while (!peer->channels[comm->rank].offered) REQUIRE(standin_pause_connecting(comm), E_RUNTIME);
    handles[0] = (uintptr_t)channel;
    return 0;
}

#if RELEASE >= 900
#define PERFORMED (RELEASE > 900 || standin_is_new_path())

static _Atomic int waiting[DEVICES], served[DEVICES];
static char request_tags[DEVICES][256];

/* As the library's: it takes no lock, reuses its buffer, and ends at a handler's first failure. */
static void *poll_device(void *argument) {
    struct comm *comm = argument;
    int device = comm->device;
    while (!comm->stopping && comm->serving) {
        if (waiting[device] == 0) {
            usleep(200);
            continue;
        }
        struct tagged *task = find(comm->tasks, request_tags[device], 0);
        int32_t (*handler)(uint64_t, int32_t) = task ? task->handler : NULL;
        static __thread char data[16];
        int bytes = snprintf(data, sizeof data, "request %d", served[device]);
        if (handler && handler((uintptr_t)data, bytes) != 0) comm->serving = false;
        memset(data, 0, sizeof data);
        served[device]++;
        waiting[device]--;
    }
    comm->serving = false;
    return NULL;
}

/* Has the device post requests, numbered from 0. The earlier ones must have been served. */
int standin_post(int device, const char *tag, int count) {
    served[device] = 0;
    strcpy(request_tags[device], tag);
    waiting[device] = count;
    return 0;
}

/* Returns how many were served when all are, or the service has ended. */
int standin_await_requests(int device) {
    struct comm *comm = standin_newest_on(device);
    while (comm && comm->serving && waiting[device] > 0) usleep(200);
    return served[device];
}

int32_t HcclTaskRegister(struct comm *comm, const char *tag, int32_t (*handler)(uint64_t, int32_t)) {
    USE(comm);
    REQUIRE(PERFORMED, E_PTR);
    REQUIRE(comm->has_task_service && standin_noted_device() == comm->device, E_NOT_FOUND);
    REQUIRE(is_tag(tag) && handler, E_PARA);
    if (!find(comm->tasks, tag, 0)) add(comm->tasks, tag, 0)->handler = handler;
    if (!comm->polling) {
        waiting[comm->device] = 0;
        comm->polling = comm->serving = true;
        pthread_create(&comm->poller, NULL, poll_device, comm);
    }
    return 0;
}

int32_t HcclTaskUnRegister(struct comm *comm, const char *tag) {
    USE(comm);
    REQUIRE(standin_noted_device() == comm->device, E_NOT_FOUND);
    struct tagged *task = is_tag(tag) ? find(comm->tasks, tag, 0) : NULL;
    REQUIRE(task, E_NOT_FOUND);
    task->tag[0] = 0;
    return 0;
}

int HcclDevMemAcquire(struct comm *comm, const char *tag, uint64_t *bytes, void **address, bool *created) {
    USE(comm);
    REQUIRE(is_tag(tag) && created, E_PTR);
    REQUIRE(PERFORMED, 0);
    struct tagged *workspace = find(comm->workspaces, tag, 0);
    REQUIRE(!workspace || workspace->memory.bytes == *bytes, E_PARA);
    *created = !workspace;
    if (!workspace) {
        REQUIRE(aclrtMalloc(address, *bytes, 0) == 0, E_RUNTIME);
        workspace = add(comm->workspaces, tag, 0);
        workspace->memory = (struct memory){0, *address, *bytes};
    }
    *address = workspace->memory.address;
    return 0;
}

int HcclThreadExportToCommEngine(struct comm *comm, uint32_t count, const uint64_t *threads, int engine,
                                 uint64_t *exported) {
    USE(comm);
    REQUIRE(count >= 1 && count <= 40 && engine >= 0 && engine < ENGINES && engine != AIV, E_PARA);
    for (uint32_t i = 0; i < count; i++) {
        REQUIRE(threads[i] >> 24 < ENGINES && (threads[i] & 0xff) < comm->threads[threads[i] >> 24], E_PARA);
        exported[i] = thread_handle(comm, engine, threads[i] >> 8 & 0xffff, threads[i] & 0xff);
    }
    return 0;
}

int HcclCommMemReg(struct comm *comm, const char *tag, const struct memory *memory, struct tagged **handle) {
    USE(comm);
    REQUIRE(memory->address, E_PTR);
    REQUIRE(PERFORMED, 0);
    REQUIRE(is_tag(tag) && !find(comm->registered, tag, 0) && strncmp(tag, "__hccl_sym_win__", 16) != 0, E_PARA);
    int place = memory->type == 0 ? comm->device : memory->type == 1 ? HOST : NOWHERE - 1;
    REQUIRE(memory->bytes > 0 && standin_place(memory->address, memory->bytes) == place, E_PARA);
    *handle = add(comm->registered, tag, 0);
    (*handle)->memory = *memory;
    return 0;
}

int HcclGetRemoteIpcHcclBuf(struct comm *comm, uint64_t peer, void **address, uint64_t *bytes) {
    USE(comm);
    REQUIRE(!standin_is_new_path(), standin_violation("this would overflow the stack", E_NOT_SUPPORT));
    REQUIRE(peer < comm->size, E_PARA);
    REQUIRE(comm->peers_mapped, E_PTR);
    *address = standin_find_rank(comm->group, peer)->staging;
    *bytes = STAGING_BYTES;
    return 0;
}

/* The arrays belong to the calling thread. */
int HcclChannelGetRemoteMems(struct comm *comm, uint64_t handle, uint32_t *count, struct memory **memories,
                             char ***tags) {
    static __thread struct channel copy;
    USE(comm);
    REQUIRE(PERFORMED, 0);
    struct channel *channel = (struct channel *)handle;
    REQUIRE(channel >= comm->channels && channel < comm->channels + MOST_RANKS, standin_violation("no channel", E_PTR));
    copy = standin_find_rank(comm->group, channel->peer)->channels[comm->rank];
    *count = copy.count;
    *memories = copy.memories;
    *tags = copy.tags;
    return 0;
}

int HcclEngineCtxDestroy(struct comm *comm, const char *tag, int engine) {
    USE(comm);
    struct tagged *context = tag && *tag ? find(comm->contexts, tag, engine) : NULL;
    REQUIRE(context, E_PARA);
    aclrtFree(context->memory.address);
    memset(context, 0, sizeof *context);
    return 0;
}
#endif

#if RELEASE >= 902
int HcclThreadAcquireWithConfig(struct comm *comm, int engine, uint32_t count, int type,
                                const struct thread_config *configs, uint64_t *threads) {
    USE(comm);
    REQUIRE((engine == CPU || engine == AICPU) && type == 0 && count > 0, E_PARA);
    for (uint32_t i = 0; i < count; i++) {
        REQUIRE(is_header(configs[i].header, 0x0f0f0f2f, 32), E_PARA);
        threads[i] = thread_handle(comm, engine, configs[i].notifies, i);
    }
    return 0;
}
#endif
