/*
 * What the stand-ins for HCCL and NCCL share: ranks that are threads of one process, and real results. An operation is
 * a task for the stream of the stand-in runtime, and blocks that until the other ranks have reached it.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_RANKS 8
#define MOST_PARTS 32
#define REQUIRE(condition, status) \
    if (!(condition)) return status

enum operation { ALL_REDUCE, BROADCAST, REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL, BARRIER, SEND, RECEIVE };
enum number { SIGNED, UNSIGNED, IEEE, BRAIN, E4M3, E5M2 };
enum reduction { SUM, PRODUCT, MAX, MIN, AVERAGE };

struct type {
    enum number number;
    size_t width;
};

struct part {
    enum operation operation;
    const void *send;
    void *receive;
    size_t count;
    struct type type;
    enum reduction reduction;
    int other;
};

struct group;

/* Collectives, which run in order, and then sends and receives, which go on together. */
struct task {
    struct group *group;
    int rank;
    int parts;
    struct part part[MOST_PARTS];
};

uint64_t ranks_new_id(void);

/* Returns NULL for an unknown id, another size than the others gave, or a rank that is taken. */
struct group *ranks_enter(uint64_t id, int size, int rank);
bool ranks_all_present(struct group *group);
void ranks_await_all(struct group *group);

/* Notes that a rank wants to connect for an algorithm below 32, or to one peer, and returns whether the others do. */
bool ranks_connect_all(struct group *group, int rank, int algorithm);
bool ranks_connect_peer(struct group *group, int rank, int peer);

/* Ends all waiting and later work, as a lost connection does. Operations that do not match do that too. */
void ranks_break(struct group *group);
bool ranks_broken(struct group *group);

/* Runs a task from malloc, and frees it. */
void ranks_run(void *task);
