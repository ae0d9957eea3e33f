/* The collectives of libhccl.so. */
#include <stdatomic.h>

#include "cann.h"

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

static int queue(enum operation operation, const void *send, void *receive, uint64_t count, unsigned type, unsigned op,
                 uint32_t other, struct comm *comm, void *stream) {
    USE(comm);
    REQUIRE(type <= BFP16 && other < comm->size, E_PARA);
    REQUIRE(type != BFP16 || !standin_is_chip("Ascend910B"), E_NOT_SUPPORT);
    if (operation == ALL_REDUCE || operation == REDUCE || operation == REDUCE_SCATTER) {
        REQUIRE(can_reduce(type, op), E_NOT_SUPPORT);
    }
    if (operation != BARRIER) {
        size_t sent = count * (operation == REDUCE_SCATTER || operation == ALL_TO_ALL ? comm->size : 1);
        size_t received = count * (operation == ALL_GATHER || operation == ALL_TO_ALL ? comm->size : 1);
        REQUIRE(is_usable(comm, send, sent, TYPES[type]) && is_usable(comm, receive, received, TYPES[type]),
                standin_violation("a buffer is not aligned memory of the device, or is too small", E_PTR));
    }
    void (*hook)(void *) = atomic_exchange(&on_next_operation, NULL);
    if (hook) hook(NULL);
    struct task *task = malloc(sizeof *task);
    *task = (struct task){comm->group, comm->rank, 1};
    task->part[0] = (struct part){operation, send, receive, count, TYPES[type], REDUCTIONS[op], other};
    comm->linked = true;
    REQUIRE(standin_enqueue_ranks(stream, task, ranks_run, ranks_break) == 0, (free(task), E_RUNTIME));
    return 0;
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
