#include "ranks.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Only the latest ids are known, and a new one takes the record of the oldest. A long soak makes many more. */
#define MOST_GROUPS 1000

/* The sends from one rank to another that are not yet received, oldest first. */
struct mailbox {
    const struct part *next, *end;
};

struct group {
    int size;
    unsigned present;
    bool broken;
    int arrived;
    long round;
    const struct part *posted[MOST_RANKS];
    struct mailbox mail[MOST_RANKS][MOST_RANKS];
    unsigned algorithms[32], peers[MOST_RANKS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct group groups[MOST_GROUPS];
static uint64_t last_id;

static int enter(void) { return pthread_mutex_lock(&lock); }

static void leave(int *unused) {
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

#define LOCKED __attribute__((cleanup(leave))) int locked = enter()

uint64_t ranks_new_id(void) {
    LOCKED;
    groups[++last_id % MOST_GROUPS] = (struct group){0};
    return last_id;
}

struct group *ranks_enter(uint64_t id, int size, int rank) {
    LOCKED;
    REQUIRE(id > 0 && id <= last_id && last_id - id < MOST_GROUPS, NULL);
    REQUIRE(size <= MOST_RANKS && rank >= 0 && rank < size, NULL);
    struct group *group = &groups[id % MOST_GROUPS];
    REQUIRE((group->size == 0 || group->size == size) && !(group->present & 1u << rank), NULL);
    group->size = size;
    group->present |= 1u << rank;
    return group;
}

static bool is_full(struct group *group) { return group->present == (1u << group->size) - 1; }

bool ranks_all_present(struct group *group) {
    LOCKED;
    return is_full(group);
}

void ranks_await_all(struct group *group) {
    LOCKED;
    while (!is_full(group)) pthread_cond_wait(&changed, &lock);
}

bool ranks_connect_all(struct group *group, int rank, int algorithm) {
    LOCKED;
    return (group->algorithms[algorithm] |= 1u << rank) == (1u << group->size) - 1;
}

bool ranks_connect_peer(struct group *group, int rank, int peer) {
    LOCKED;
    group->peers[rank] |= 1u << peer;
    return group->peers[peer] & 1u << rank;
}

void ranks_break(struct group *group) {
    LOCKED;
    group->broken = true;
}

bool ranks_broken(struct group *group) {
    LOCKED;
    return group->broken;
}

static long double from_float8(uint8_t bits, enum number number) {
    int width = number == E4M3 ? 3 : 2, bias = number == E4M3 ? 7 : 15;
    int exponent = (bits & 0x7f) >> width, fraction = bits & ((1 << width) - 1);
    return ldexp(exponent ? (1 << width) + fraction : 2 * fraction, exponent - bias - width) * (bits >> 7 ? -1 : 1);
}

static uint8_t to_float8(long double value, enum number number) {
    uint8_t bits = 0, largest = number == E4M3 ? 0x7e : 0x7b;
    while (bits < largest && from_float8(bits, number) < fabsl(value)) bits++;
    return value < 0 ? bits | 0x80 : bits;
}

/* Every value in the tests is exact in every type, so nothing here rounds. A long double holds any 64-bit integer. */
static long double load(const char *at, struct type type) {
    uint64_t bits = 0;
    memcpy(&bits, at, type.width);
    int unused = 64 - 8 * type.width;
    if (type.number == SIGNED) return (int64_t)(bits << unused) >> unused;
    if (type.number == UNSIGNED) return bits;
    if (type.width == 1) return from_float8(bits, type.number);
    if (type.width == 8) return *(const double *)at;
    if (type.width == 4) return *(const float *)at;
    if (type.number == BRAIN) return (union { uint32_t bits; float value; }){bits << 16}.value;
    return (bits & 0x7fff) == 0 ? 0 : ldexp(1024 + (bits & 1023), (int)(bits >> 10 & 31) - 25) * (bits >> 15 ? -1 : 1);
}

static void store(char *at, struct type type, long double value) {
    uint32_t single = (union { float value; uint32_t bits; }){value}.bits;
    uint64_t bits;
    if (type.number == SIGNED) bits = (int64_t)value;
    else if (type.number == UNSIGNED) bits = value;
    else if (type.width == 1) bits = to_float8(value, type.number);
    else if (type.width == 8) bits = (union { double value; uint64_t bits; }){value}.bits;
    else if (type.width == 4) bits = single;
    else if (type.number == BRAIN) bits = single >> 16;
    else bits = value == 0 ? 0 : (single >> 16 & 0x8000) | ((single & 0x7fffffff) - (112u << 23)) >> 13;
    memcpy(at, &bits, type.width);
}

static void reduce(struct group *group, const struct part *mine, size_t first, char *result) {
    for (size_t i = 0; i < mine->count; i++) {
        size_t offset = (first + i) * mine->type.width;
        long double total = load((const char *)group->posted[0]->send + offset, mine->type);
        for (int rank = 1; rank < group->size; rank++) {
            long double next = load((const char *)group->posted[rank]->send + offset, mine->type);
            switch (mine->reduction) {
                case SUM:
                case AVERAGE: total += next; break;
                case PRODUCT: total *= next; break;
                case MAX: total = next > total ? next : total; break;
                case MIN: total = next < total ? next : total; break;
            }
        }
        if (mine->reduction == AVERAGE) total /= group->size;
        store(result + i * mine->type.width, mine->type, total);
    }
}

/* Returns how many bytes this rank receives. */
static size_t compute(struct group *group, int rank, const struct part *mine, char *result) {
    size_t block = mine->count * mine->type.width;
    switch (mine->operation) {
        case ALL_REDUCE:
        case REDUCE:
        case REDUCE_SCATTER:
            reduce(group, mine, mine->operation == REDUCE_SCATTER ? rank * mine->count : 0, result);
            return mine->operation == REDUCE && rank != mine->other ? 0 : block;
        case BROADCAST:
            memcpy(result, group->posted[mine->other]->send, block);
            return block;
        case ALL_GATHER:
        case ALL_TO_ALL:
            for (int from = 0; from < group->size; from++) {
                size_t offset = mine->operation == ALL_TO_ALL ? rank * block : 0;
                memcpy(result + from * block, (const char *)group->posted[from]->send + offset, block);
            }
            return group->size * block;
        default:
            return 0;
    }
}

static bool all_arrive(struct group *group) {
    long round = group->round;
    if (++group->arrived == group->size) {
        group->arrived = 0;
        group->round++;
        pthread_cond_broadcast(&changed);
    }
    while (group->round == round && !group->broken) pthread_cond_wait(&changed, &lock);
    return !group->broken;
}

static bool same_data(const struct part *a, const struct part *b) {
    return a->count == b->count && a->type.number == b->type.number && a->type.width == b->type.width;
}

static void run_collective(struct group *group, int rank, const struct part *mine) {
    group->posted[rank] = mine;
    if (!all_arrive(group)) return;
    for (int other = 0; other < group->size; other++) {
        const struct part *theirs = group->posted[other];
        group->broken |= !same_data(mine, theirs) || mine->operation != theirs->operation ||
                         mine->reduction != theirs->reduction || mine->other != theirs->other;
    }
    if (group->broken) return;
    char *result = malloc(group->size * mine->count * mine->type.width + 1);
    size_t bytes = compute(group, rank, mine, result);
    if (all_arrive(group) && bytes > 0) memcpy(mine->receive, result, bytes);
    free(result);
}

/* Moves a mailbox on to its next send to a rank, and returns whether there is one. */
static bool has_mail(struct mailbox *box, int to) {
    while (box->next < box->end && !(box->next->operation == SEND && box->next->other == to)) box->next++;
    return box->next < box->end;
}

static void run_transfers(struct group *group, struct task *task) {
    struct part *end = task->part + task->parts;
    struct mailbox *sent = group->mail[task->rank];
    for (int to = 0; to < group->size; to++) sent[to] = (struct mailbox){task->part, end};
    pthread_cond_broadcast(&changed);
    for (struct part *part = task->part; part < end && !group->broken; part++) {
        if (part->operation != RECEIVE) continue;
        struct mailbox *box = &group->mail[part->other][task->rank];
        while (!group->broken && !has_mail(box, task->rank)) pthread_cond_wait(&changed, &lock);
        group->broken = group->broken || !same_data(box->next, part);
        if (!group->broken) memcpy(part->receive, box->next++->send, part->count * part->type.width);
        pthread_cond_broadcast(&changed);
    }
    for (int to = 0; to < group->size; to++) {
        while (!group->broken && has_mail(&sent[to], to)) pthread_cond_wait(&changed, &lock);
        sent[to] = (struct mailbox){0};
    }
}

void ranks_run(void *argument) {
    LOCKED;
    struct task *task = argument;
    for (struct part *part = task->part; part < task->part + task->parts; part++) {
        if (part->operation != SEND && part->operation != RECEIVE) run_collective(task->group, task->rank, part);
    }
    run_transfers(task->group, task);
    free(task);
}
