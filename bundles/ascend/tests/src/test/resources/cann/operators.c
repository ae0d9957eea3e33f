/* The collectives of libhccl.so. */
#include <stdatomic.h>

#include "cann.h"

#define LARGE_BYTES 65536

enum { INT8, INT16, INT32, FP16, FP32, INT64, UINT64, UINT8, UINT16, UINT32, FP64, BFP16 };

static const struct type TYPES[] = {
    [INT8] = {SIGNED, 1},    [INT16] = {SIGNED, 2},    [INT32] = {SIGNED, 4},    [INT64] = {SIGNED, 8},
    [UINT8] = {UNSIGNED, 1}, [UINT16] = {UNSIGNED, 2}, [UINT32] = {UNSIGNED, 4}, [UINT64] = {UNSIGNED, 8},
    [FP16] = {IEEE, 2},      [FP32] = {IEEE, 4},       [FP64] = {IEEE, 8},       [BFP16] = {BRAIN, 2}};
static const enum reduction REDUCTIONS[] = {SUM, PRODUCT, MAX, MIN};

static bool can_reduce(unsigned type, unsigned op) {
    REQUIRE(op < 4 && type != UINT8 && type != UINT16 && type != UINT32, false);
    REQUIRE((type != UINT64 && type != FP64) || standin_is_new_path(), false);
    REQUIRE(type != INT16 || !standin_is_chip("Ascend910B"), false);
    return REDUCTIONS[op] != PRODUCT || (type != INT16 && type != BFP16);
}

static bool is_usable(struct comm *comm, const void *address, size_t count, struct type type) {
    return (uintptr_t)address % type.width == 0 && standin_place(address, count * type.width) == comm->device;
}

static void (*_Atomic on_next_operation)(void *);

/* Has the next operation call a function just before it is queued. */
int standin_on_next_operation(void (*function)(void *)) {
    on_next_operation = function;
    return 0;
}

static int check(const struct part *part, unsigned type, unsigned op, struct comm *comm) {
    enum operation operation = part->operation;
    REQUIRE(part->other < comm->size, E_PARA);
    REQUIRE(type != BFP16 || !standin_is_chip("Ascend910B"), E_NOT_SUPPORT);
    if (standin_is_chip("Ascend310P3")) {
        REQUIRE(operation != SEND && operation != RECEIVE && operation != BARRIER, E_NOT_SUPPORT);
    }
    if (operation == ALL_REDUCE || operation == REDUCE || operation == REDUCE_SCATTER) {
        REQUIRE(can_reduce(type, op), E_NOT_SUPPORT);
    }
    if (operation != BARRIER) {
        size_t sent = part->count * (operation == REDUCE_SCATTER || operation == ALL_TO_ALL ? comm->size : 1);
        size_t received = part->count * (operation == ALL_GATHER || operation == ALL_TO_ALL ? comm->size : 1);
        REQUIRE(is_usable(comm, part->send, sent, part->type) && is_usable(comm, part->receive, received, part->type),
                standin_violation("a buffer is not aligned memory of the device, or is too small", E_PTR));
    }
    return 0;
}

/* Each operation has one algorithm for small data and another for large, and each of those connects on first use. */
static bool is_connected(struct comm *comm, const struct task *task) {
    bool connected = true;
    for (const struct part *part = task->part; part < task->part + task->parts; part++) {
        int algorithm = 2 * part->operation + (part->count * part->type.width >= LARGE_BYTES);
        connected &= part->operation == SEND || part->operation == RECEIVE
                         ? ranks_connect_peer(comm->group, comm->rank, part->other)
                         : ranks_connect_all(comm->group, comm->rank, algorithm);
    }
    return connected;
}

static int launch(const struct task *wanted, struct comm *comm, void *stream) {
    while (!is_connected(comm, wanted)) REQUIRE(standin_pause_connecting(comm), E_RUNTIME);
    comm->in_use = true;
    void (*hook)(void *) = atomic_exchange(&on_next_operation, NULL);
    if (hook) hook(NULL);
    struct task *task = memcpy(malloc(sizeof *task), wanted, sizeof *task);
    comm->peers_mapped = comm->maps_peers;
    int status = standin_enqueue_ranks(stream, task, ranks_run, ranks_break) == 0 ? 0 : (free(task), E_RUNTIME);
    comm->in_use = false;
    return status;
}

static int queue(enum operation operation, const void *send, void *receive, uint64_t count, unsigned type, unsigned op,
                 uint32_t other, struct comm *comm, void *stream) {
    USE(comm);
    REQUIRE(type <= BFP16 && op < 4, E_PARA);
    /* There the library reports success, and does nothing. */
    REQUIRE(!standin_is_chip("Ascend310P3") || (operation != BROADCAST && operation != REDUCE), 0);
    struct task task = {comm->group, comm->rank, 1};
    task.part[0] = (struct part){operation, send, receive, count, TYPES[type], REDUCTIONS[op], other};
    int status = check(task.part, type, op, comm);
    return status != 0 ? status : launch(&task, comm, stream);
}

struct item {
    int receives;
    void *buffer;
    uint64_t count;
    unsigned type;
    uint32_t peer;
};

int HcclBatchSendRecv(const struct item *items, uint32_t count, struct comm *comm, void *stream) {
    USE(comm);
    REQUIRE(count > 0 && count <= MOST_PARTS, E_PARA);
    struct task task = {comm->group, comm->rank};
    for (const struct item *item = items; item < items + count; item++) {
        REQUIRE(item->receives >> 1 == 0 && item->type <= BFP16, E_PARA);
        struct part *part = &task.part[task.parts++];
        *part = (struct part){item->receives ? RECEIVE : SEND, item->buffer, item->buffer, item->count, TYPES[item->type],
                              SUM, item->peer};
        int status = check(part, item->type, 0, comm);
        REQUIRE(status == 0, status);
    }
    return launch(&task, comm, stream);
}

int HcclBarrier(struct comm *comm, void *stream) { return queue(BARRIER, NULL, NULL, 0, INT8, 0, 0, comm, stream); }

int HcclAllReduce(void *send, void *receive, uint64_t count, int type, int op, struct comm *comm, void *stream) {
    return queue(ALL_REDUCE, send, receive, count, type, op, 0, comm, stream);
}

int HcclBroadcast(void *buffer, uint64_t count, int type, uint32_t root, struct comm *comm, void *stream) {
    return queue(BROADCAST, buffer, buffer, count, type, 0, root, comm, stream);
}

int HcclReduce(void *send, void *receive, uint64_t count, int type, int op, uint32_t root, struct comm *comm,
               void *stream) {
    return queue(REDUCE, send, receive, count, type, op, root, comm, stream);
}

int HcclAllGather(void *send, void *receive, uint64_t count, int type, struct comm *comm, void *stream) {
    return queue(ALL_GATHER, send, receive, count, type, 0, 0, comm, stream);
}

int HcclReduceScatter(void *send, void *receive, uint64_t count, int type, int op, struct comm *comm, void *stream) {
    return queue(REDUCE_SCATTER, send, receive, count, type, op, 0, comm, stream);
}

int HcclAlltoAll(void *send, uint64_t send_count, int send_type, void *receive, uint64_t count, int type,
                 struct comm *comm, void *stream) {
    REQUIRE(send_count == count && send_type == type && send != receive, E_PARA);
    return queue(ALL_TO_ALL, send, receive, count, type, 0, 0, comm, stream);
}

int HcclSend(void *buffer, uint64_t count, int type, uint32_t peer, struct comm *comm, void *stream) {
    return queue(SEND, buffer, buffer, count, type, 0, peer, comm, stream);
}

int HcclRecv(void *buffer, uint64_t count, int type, uint32_t peer, struct comm *comm, void *stream) {
    return queue(RECEIVE, buffer, buffer, count, type, 0, peer, comm, stream);
}
