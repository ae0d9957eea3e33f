/*
 * A stand-in for CANN, for tests alone. It has four devices, real memory, a thread for each stream and real results.
 * CANN's headers compile as C++ only, so the types here are written from its documented ABI. Like the real HCCL, it
 * remembers the device that a thread had at its first call.
 *
 * RELEASE chooses what there is:
 *   801  libascendcl.so, and a libhccl.so that holds the communicator itself. No libhcomm.so, only the deprecated
 *        functions for the version and the cores, and no aborting of streams.
 *   805  libacl_rt.so, libhcomm.so with none of the nine optional functions, and their weak stubs in libhccl_compat.so.
 *   900  all but HcclThreadAcquireWithConfig. Three of them do nothing on the Atlas A2, and report success.
 *   902  all nine.
 *
 * A broken rule gets the documented status. One that the real library would crash on is counted as a violation too.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ranks.h"

#define DEVICES 4
#define MOST_TAGS 16
#define STAGING_BYTES 256

enum {
    ACL_INVALID_PARAM = 100000,
    ACL_UNINITIALIZED = 100001,
    ACL_REPEAT_INITIALIZE = 100002,
    ACL_INVALID_DEVICE = 107001,
    ACL_CONTEXT_NULL = 107002,
    ACL_STREAM_CONTEXT = 107003,
    ACL_STREAM_ABORT = 107023,
    ACL_NOT_SUPPORTED = 207000,
    ACL_NO_MEMORY = 207001,
    ACL_NO_DEVICE = 207004
};
enum { E_PARA = 1, E_PTR = 2, E_NOT_SUPPORT = 5, E_NOT_FOUND = 6, E_UNAVAIL = 7, E_RUNTIME = 15, E_AGAIN = 20 };
enum { E_REMOTE = 21 };
enum { CPU, CPU_TS, AICPU, AICPU_TS, AIV, CCU, ENGINES };
enum { HOST = -1, NOWHERE = -2 };

struct header {
    uint32_t version, magic, size, reserved;
};

struct memory {
    int type;
    void *address;
    uint64_t bytes;
};

/* Something that a communicator keeps under a tag. */
struct tagged {
    char tag[256];
    int engine;
    struct memory memory;
    int32_t (*handler)(uint64_t, int32_t);
};

struct channel {
    int peer;
    _Atomic bool offered;
    uint32_t count;
    struct memory memories[MOST_TAGS + 1];
    char *tags[MOST_TAGS + 1];
};

struct comm {
    struct group *group;
    int rank, size, device;
    int refusals_left;
    _Atomic bool in_use, rdma_failed, stopping, serving;
    bool has_task_service, maps_peers;
    _Atomic bool peers_mapped;
    uint32_t notifies;
    void *staging;
    struct tagged workspaces[MOST_TAGS], registered[MOST_TAGS], contexts[MOST_TAGS], tasks[MOST_TAGS];
    struct channel channels[MOST_RANKS];
    uint32_t threads[ENGINES];
    pthread_t poller;
    bool polling;
    struct comm *older;
};

/* From the runtime. */
int aclrtMalloc(void **address, size_t bytes, int policy);
int aclrtFree(void *address);
const char *aclrtGetSocName(void);
int standin_current_device(void);
int standin_place(const void *address, size_t bytes); /* A device, HOST for pinned memory, or NOWHERE. */
int standin_enqueue(void *stream, void (*task)(void *), void *argument);
int standin_enqueue_ranks(void *stream, struct task *task, void (*run)(void *), void (*give_up)(struct group *));
int standin_violation(const char *what, int status);
bool standin_is_chip(const char *name);

/* From the communicator. */
int standin_use(struct comm *comm);
struct comm *standin_find_rank(struct group *group, int rank);
struct comm *standin_newest_on(int device);
bool standin_is_new_path(void);
int standin_noted_device(void); /* What HCCL has noted for the thread, or NOWHERE. */
bool standin_pause_connecting(struct comm *comm); /* False once the communicator is destroyed. */

#define USE(comm) \
    int usable = standin_use(comm); \
    REQUIRE(usable == 0, usable)
