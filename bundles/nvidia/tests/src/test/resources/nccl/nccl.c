/*
 * A stand-in for NCCL, for tests alone. It is compiled against the real nccl.h, and runs on the stand-in CUDA driver.
 *
 * It has the non-blocking mode alone, and is as late as that allows: a call takes effect only at the second
 * ncclCommGetAsyncError after it, and any other call before then is refused. As in NCCL, ncclCommAbort and
 * ncclCommDestroy block all the same, while a graph or a rank in another process still uses the communicator.
 */
#include <cuda.h>
#include <nccl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ranks.h"

struct ncclComm {
    struct group *group;
    int rank;
    int size;
    CUcontext context;
    int polls_left;
    struct task *pending;
    CUstream stream;
    bool finalized;
};

static const struct type TYPES[] = {
    [ncclInt8] = {SIGNED, 1},  [ncclUint8] = {UNSIGNED, 1},  [ncclInt32] = {SIGNED, 4}, [ncclUint32] = {UNSIGNED, 4},
    [ncclInt64] = {SIGNED, 8}, [ncclUint64] = {UNSIGNED, 8}, [ncclFloat16] = {IEEE, 2}, [ncclFloat32] = {IEEE, 4},
    [ncclFloat64] = {IEEE, 8}, [ncclBfloat16] = {BRAIN, 2},  [ncclFloat8e4m3] = {E4M3, 1},
    [ncclFloat8e5m2] = {E5M2, 1}};
static const enum reduction REDUCTIONS[] = {
    [ncclSum] = SUM, [ncclProd] = PRODUCT, [ncclMax] = MAX, [ncclMin] = MIN, [ncclAvg] = AVERAGE};

static _Atomic int communicators;
static __thread bool grouping;
static __thread ncclComm_t grouped;

static _Atomic bool rank_lost;
static _Atomic int outside_users;

int standin_communicators(void) { return communicators; }

/* The next communicator that is asked reports a lost rank. Its queued work goes on waiting, as NCCL's kernels do. */
int standin_lose_rank(void) { return rank_lost = true; }

/* A graph, or a rank in another process, begins or ends to use every communicator. The stand-in sees neither. */
int standin_add_outside_user(void) { return ++outside_users; }
int standin_remove_outside_user(void) { return --outside_users; }

#ifndef VERSION
#define VERSION NCCL_VERSION_CODE
#endif

ncclResult_t ncclGetVersion(int *version) {
    *version = VERSION;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclRemoteError ? "a remote rank was lost" : "the stand-in refuses this";
}

const char *ncclGetLastError(ncclComm_t comm) { return ""; }

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    uint64_t number = ranks_new_id();
    memset(id, 0, sizeof *id);
    memcpy(id->internal + sizeof *id - sizeof number, &number, sizeof number);
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *made, int size, ncclUniqueId id, int rank, ncclConfig_t *config) {
    static ncclConfig_t expected = NCCL_CONFIG_INITIALIZER;
    REQUIRE(config->size == expected.size && config->magic == expected.magic, ncclInvalidArgument);
    REQUIRE(config->version / 100 == expected.version / 100 && config->blocking == 0, ncclInvalidArgument);
    size_t rest = offsetof(ncclConfig_t, cgaClusterSize);
    REQUIRE(memcmp((char *)config + rest, (char *)&expected + rest, sizeof expected - rest) == 0, ncclInvalidArgument);
    CUcontext context;
    REQUIRE(cuCtxGetCurrent(&context) == CUDA_SUCCESS && context, ncclUnhandledCudaError);
    uint64_t number;
    memcpy(&number, id.internal + sizeof id - sizeof number, sizeof number);
    struct group *group = ranks_enter(number, size, rank);
    REQUIRE(group, ncclInvalidUsage);
    *made = malloc(sizeof **made);
    **made = (struct ncclComm){group, rank, size, context, .polls_left = 2};
    communicators++;
    return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
    if (comm->polls_left > 0 && ranks_all_present(comm->group) && --comm->polls_left == 0 && comm->pending) {
        REQUIRE(cuLaunchHostFunc(comm->stream, ranks_run, comm->pending) == CUDA_SUCCESS, ncclUnhandledCudaError);
        comm->pending = NULL;
    }
    *state = comm->polls_left > 0 ? ncclInProgress : ranks_broken(comm->group) ? ncclRemoteError : ncclSuccess;
    if (rank_lost) *state = ncclRemoteError;
    rank_lost = false;
    return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
    REQUIRE(comm->polls_left == 0 && !comm->finalized, ncclInvalidUsage);
    comm->finalized = true;
    comm->polls_left = 2;
    return ncclInProgress;
}

static ncclResult_t release(ncclComm_t comm) {
    while (outside_users > 0) usleep(1000);
    communicators--;
    free(comm->pending);
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    REQUIRE(comm->finalized && comm->polls_left == 0, ncclInvalidUsage);
    return release(comm);
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    ranks_break(comm->group);
    return release(comm);
}

static ncclResult_t queue(enum operation operation, const void *send, void *receive, size_t count, ncclDataType_t type,
                          ncclRedOp_t op, int other, ncclComm_t comm, cudaStream_t stream) {
    CUcontext context;
    REQUIRE(comm->polls_left == 0 && !comm->finalized, ncclInvalidUsage);
    REQUIRE(cuCtxGetCurrent(&context) == CUDA_SUCCESS && context == comm->context, ncclUnhandledCudaError);
    REQUIRE(type <= ncclFloat8e5m2 && op <= ncclAvg && other >= 0 && other < comm->size, ncclInvalidArgument);
    if (!comm->pending) {
        comm->pending = malloc(sizeof *comm->pending);
        *comm->pending = (struct task){comm->group, comm->rank};
    }
    REQUIRE(comm->pending->parts < MOST_PARTS, ncclInternalError);
    comm->pending->part[comm->pending->parts++] =
        (struct part){operation, send, receive, count, TYPES[type], REDUCTIONS[op], other};
    comm->stream = stream;
    grouped = comm;
    comm->polls_left = grouping ? 0 : 2;
    return grouping ? ncclSuccess : ncclInProgress;
}

ncclResult_t ncclGroupStart(void) {
    REQUIRE(!grouping, ncclInvalidUsage);
    grouping = true;
    grouped = NULL;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void) {
    REQUIRE(grouping, ncclInvalidUsage);
    grouping = false;
    REQUIRE(grouped, ncclSuccess);
    grouped->polls_left = 2;
    return ncclInProgress;
}

ncclResult_t ncclAllReduce(const void *send, void *receive, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
    return queue(ALL_REDUCE, send, receive, count, type, op, 0, comm, stream);
}

ncclResult_t ncclBroadcast(const void *send, void *receive, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
    return queue(BROADCAST, send, receive, count, type, ncclSum, root, comm, stream);
}

ncclResult_t ncclReduce(const void *send, void *receive, size_t count, ncclDataType_t type, ncclRedOp_t op, int root,
                        ncclComm_t comm, cudaStream_t stream) {
    return queue(REDUCE, send, receive, count, type, op, root, comm, stream);
}

ncclResult_t ncclAllGather(const void *send, void *receive, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
    return queue(ALL_GATHER, send, receive, count, type, ncclSum, 0, comm, stream);
}

ncclResult_t ncclReduceScatter(const void *send, void *receive, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t comm, cudaStream_t stream) {
    return queue(REDUCE_SCATTER, send, receive, count, type, op, 0, comm, stream);
}

ncclResult_t ncclSend(const void *send, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
    return queue(SEND, send, NULL, count, type, ncclSum, peer, comm, stream);
}

ncclResult_t ncclRecv(void *receive, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
    return queue(RECEIVE, NULL, receive, count, type, ncclSum, peer, comm, stream);
}
