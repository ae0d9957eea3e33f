/* Set-up and the end of a communicator. */
#include <unistd.h>

#include "quarantine.h"
#include "cann.h"

#define ROOT_INFO_BYTES 4108

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct comm *newest;
static _Atomic int setting_up[DEVICES], communicators, connect_pauses;
static _Atomic bool host_nic, on_ai_cpu;
static __thread int noted = NOWHERE;

int standin_communicators(void) { return communicators; }
int standin_setting_up(int device) { return setting_up[device]; }
int standin_noted_device(void) { return noted; }
int standin_connect_pauses(void) { return connect_pauses; }

/* For later communicators: whether they use the host's network adapter, and expand their operations on the AI CPU. */
int standin_use_host_nic(int on) { return host_nic = on; }
int standin_expand_on_ai_cpu(int on) { return on_ai_cpu = on; }

bool standin_pause_connecting(struct comm *comm) {
    connect_pauses++;
    usleep(200);
    return !comm->stopping;
}

bool standin_is_new_path(void) { return strstr(aclrtGetSocName(), "Ascend950"); }

static bool keeps_to_one_device(void) {
    static __thread int first = NOWHERE;
    if (first == NOWHERE) first = standin_current_device();
    return first == standin_current_device() || standin_violation("HCCL remembers another device for the thread", 0);
}

int standin_use(struct comm *comm) {
    REQUIRE(comm, E_PTR);
    REQUIRE(comm->device >= 0, standin_violation("a destroyed communicator", E_PARA));
    REQUIRE(comm->device == standin_current_device(), standin_violation("the thread has another device", E_RUNTIME));
    REQUIRE(keeps_to_one_device(), E_RUNTIME);
    return 0;
}

struct comm *standin_find_rank(struct group *group, int rank) {
    pthread_mutex_lock(&lock);
    struct comm *comm = newest;
    while (comm && !(comm->group == group && comm->rank == rank)) comm = comm->older;
    pthread_mutex_unlock(&lock);
    return comm;
}

struct comm *standin_newest_on(int device) {
    pthread_mutex_lock(&lock);
    struct comm *comm = newest;
    while (comm && comm->device != device) comm = comm->older;
    pthread_mutex_unlock(&lock);
    return comm;
}

static void forget(struct comm *comm) {
    if (!comm) return;
    pthread_mutex_lock(&lock);
    struct comm **link = &newest;
    while (*link != comm) link = &(*link)->older;
    *link = comm->older;
    pthread_mutex_unlock(&lock);
    free(comm);
}

/* An RDMA link fails. That is the only loss of a rank that HcclGetCommAsyncError reports. */
int standin_lose_link(int device) {
    struct group *group = standin_newest_on(device)->group;
    pthread_mutex_lock(&lock);
    for (struct comm *comm = newest; comm; comm = comm->older) comm->rdma_failed |= comm->group == group;
    pthread_mutex_unlock(&lock);
    ranks_break(group);
    return 0;
}

const char *HcclGetErrorString(int status) {
    switch (status) {
        case E_PARA: return "bad parameter";
        case E_PTR: return "empty pointer";
        case E_REMOTE: return "remote error";
        default: return "unknown error";
    }
}

/* The id is at the very end, behind zeros, so that a root info which was cut short or taken for text is seen. */
int HcclGetRootInfo(char *root) {
    REQUIRE(standin_current_device() >= 0 && keeps_to_one_device(), E_RUNTIME);
    uint64_t id = ranks_new_id();
    memset(root, 0, ROOT_INFO_BYTES);
    memcpy(root + ROOT_INFO_BYTES - sizeof id, &id, sizeof id);
    return 0;
}

int HcclCommInitRootInfo(uint32_t size, const char *root, uint32_t rank, struct comm **made) {
    int device = standin_current_device();
    REQUIRE(device >= 0 && keeps_to_one_device(), E_RUNTIME);
    REQUIRE(!setting_up[device], standin_violation("two set-ups at once on one device", E_PARA));
    uint64_t id;
    memcpy(&id, root + ROOT_INFO_BYTES - sizeof id, sizeof id);
    struct comm *comm = calloc(1, sizeof *comm);
    *comm = (struct comm){NULL, rank, size, device, .refusals_left = 2, .has_task_service = host_nic,
                          .maps_peers = on_ai_cpu};

    pthread_mutex_lock(&lock);
    comm->group = ranks_enter(id, size, rank);
    if (comm->group) {
        aclrtMalloc(&comm->staging, STAGING_BYTES, 0);
        comm->older = newest;
        newest = comm;
        communicators++;
        setting_up[device]++;
    }
    pthread_mutex_unlock(&lock);
    REQUIRE(comm->group, (free(comm), E_PARA));

    ranks_await_all(comm->group);
    pthread_mutex_lock(&lock); /* The last rank is on the list by then. */
    setting_up[device]--;
    pthread_mutex_unlock(&lock);
    *made = comm;
    return 0;
}

int HcclGetCommAsyncError(struct comm *comm, int *error) {
    USE(comm);
    if (!standin_is_new_path()) *error = comm->rdma_failed ? E_REMOTE : 0;
    return 0;
}

/*
 * It says "try again" under a running operator, and twice more, as if a thread of the library were using the communicator.
 * A call that waits to connect does not count, and ends.
 */
int HcclCommDestroy(struct comm *comm) {
    noted = standin_current_device();
    REQUIRE(comm, 0);
    USE(comm);
    REQUIRE(!comm->in_use && comm->refusals_left-- <= 0, E_AGAIN);
    comm->stopping = true;
    if (comm->polling) {
        REQUIRE(!pthread_equal(comm->poller, pthread_self()), standin_violation("destroyed by its handler", E_RUNTIME));
        pthread_join(comm->poller, NULL);
    }
    for (int i = 0; i < MOST_TAGS; i++) {
        struct memory *registered = &comm->registered[i].memory;
        if (registered->address && standin_place(registered->address, registered->bytes) == NOWHERE) {
            standin_violation("registered memory was freed before its communicator", 0);
        }
        if (comm->workspaces[i].memory.address) aclrtFree(comm->workspaces[i].memory.address);
        if (comm->contexts[i].memory.address) aclrtFree(comm->contexts[i].memory.address);
    }
    aclrtFree(comm->staging);
    comm->device = NOWHERE;
    communicators--;
    forget(quarantine(comm));
    return 0;
}
