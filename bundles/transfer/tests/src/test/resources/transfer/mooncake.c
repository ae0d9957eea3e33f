// A stand-in for Mooncake's C API. It moves bytes between processes over TCP, on 127.0.0.1 alone, and aborts on misuse.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ, WRITE, NOTIFY };
enum { WAITING = 0, COMPLETED = 4, FAILED = 6 };
enum { MOST = 64, PORTS = 65536, QUEUE_LIMIT = 1024, UNKNOWN_SEGMENT = 1, NO_SUCH_TASK = 1, BUSY = 4, LIVE = 0x600d };

typedef struct { int opcode; char *source; int32_t target; uint64_t address, length; } Request;
typedef struct { int state; uint64_t bytes; } Status;
typedef struct { char *name, *text; } Message;
typedef struct { uint64_t opcode, address, length; } Header;
typedef struct { char *start; size_t length; } Range;

// Engines and batches are never freed, so that late use is seen. The large table goes with its engine.
typedef struct {
  int live, listener, port, messages;
  bool hasTcp, *known;
  atomic_int batches, queued;
  pthread_mutex_t lock;
  Range ranges[MOST];
  Message *inbox;
} Engine;
typedef struct { int live; Engine *engine; size_t capacity, count; Request *requests; atomic_int *states; } Batch;
typedef struct { Engine *engine; int socket; } Session;

static bool move(int socket, void *data, size_t length, bool out) {
  for (char *at = data; length > 0;) {
    ssize_t count = out ? send(socket, at, length, MSG_NOSIGNAL) : recv(socket, at, length, 0);
    if (count <= 0) return false;
    at += count, length -= count;
  }
  return true;
}

static void detach(void *(*work)(void *), void *argument) {
  pthread_t thread;
  assert(pthread_create(&thread, NULL, work, argument) == 0 && pthread_detach(thread) == 0);
}

static struct sockaddr_in loopback(int port) {
  return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int withoutDelay(int socket) {
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return socket;
}

static int dial(int port) {
  int fd = withoutDelay(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  struct sockaddr_in address = loopback(port);
  if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0) return fd;
  close(fd);
  return -1;
}

static bool covers(Engine *engine, char *start, size_t length) {
  for (Range *range = engine->ranges; range < engine->ranges + MOST; range++)
    if (range->start && start >= range->start && start + length <= range->start + range->length) return true;
  return false;
}

static bool apply(Engine *engine, Header header, char *data) {
  char *memory = (char *)header.address;
  pthread_mutex_lock(&engine->lock);
  bool accepted = engine->live == LIVE && (header.opcode == NOTIFY || covers(engine, memory, header.length));
  if (accepted && header.opcode == NOTIFY) {
    engine->inbox = realloc(engine->inbox, (engine->messages + 1) * sizeof(Message));
    engine->inbox[engine->messages++] = (Message){strdup(data), strdup(data + strlen(data) + 1)};
  } else if (accepted) {
    memcpy(header.opcode == WRITE ? memory : data, header.opcode == WRITE ? data : memory, header.length);
  }
  pthread_mutex_unlock(&engine->lock);
  return accepted;
}

static void *serve(void *argument) {
  Session *session = argument;
  Header header;
  for (bool ok = true; ok && move(session->socket, &header, sizeof header, false);) {
    char *data = malloc(header.length);
    ok = (header.opcode == READ || move(session->socket, data, header.length, false)) &&
         apply(session->engine, header, data) &&
         move(session->socket, data, header.opcode == READ ? header.length : 1, true);
    free(data);
  }
  close(session->socket);
  free(session);
  return NULL;
}

static void *acceptAll(void *argument) {
  Engine *engine = argument;
  for (int fd; (fd = accept4(engine->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
    Session *session = malloc(sizeof *session);
    *session = (Session){engine, withoutDelay(fd)};
    detach(serve, session);
  }
  close(engine->listener);
  return NULL;
}

static bool exchange(int socket, Header header, char *data) {
  char receipt;
  return socket >= 0 && move(socket, &header, sizeof header, true) &&
         move(socket, data, header.length, header.opcode != READ) &&
         (header.opcode == READ || move(socket, &receipt, 1, false));
}

static void *runBatch(void *argument) {
  Batch *batch = argument;
  int socket = dial(batch->requests[0].target);
  for (size_t i = 0; i < batch->count; i++) {
    Request request = batch->requests[i];
    bool ok = exchange(socket, (Header){request.opcode, request.address, request.length}, request.source);
    batch->engine->queued--;
    batch->states[i] = ok ? COMPLETED : FAILED;
  }
  close(socket);
  return NULL;
}

Engine *createTransferEngine(const char *metadata, const char *name, const char *host, uint64_t port, int discover) {
  assert(strcmp(metadata, "P2PHANDSHAKE") == 0 && strcmp(name, "127.0.0.1") == 0 && !discover);
  Engine *engine = malloc(sizeof *engine);
  *engine = (Engine){.live = LIVE, .known = calloc(PORTS, sizeof(bool)), .lock = PTHREAD_MUTEX_INITIALIZER};
  struct sockaddr_in address = loopback(0);
  engine->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  assert(bind(engine->listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(engine->listener, 1024) == 0);
  getsockname(engine->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
  engine->port = ntohs(address.sin_port);
  detach(acceptAll, engine);
  return engine;
}

void destroyTransferEngine(Engine *engine) {
  pthread_mutex_lock(&engine->lock);
  assert(engine->live == LIVE && engine->batches == 0);
  engine->live = 0;
  free(engine->known);
  engine->known = NULL;
  pthread_mutex_unlock(&engine->lock);
  shutdown(engine->listener, SHUT_RDWR);
}

void *installTransport(Engine *engine, const char *protocol, void **arguments) {
  engine->hasTcp = strcmp(protocol, "tcp") == 0;
  return engine->hasTcp ? engine : NULL;
}

int getLocalIpAndPort(Engine *engine, char *text, size_t length) {
  snprintf(text, length, "127.0.0.1:%d", engine->port);
  return 0;
}

static int replaceRange(Engine *engine, char *start, Range with) {
  int status = -1;
  pthread_mutex_lock(&engine->lock);
  assert(engine->live == LIVE);
  for (Range *range = engine->ranges; status && range < engine->ranges + MOST; range++)
    if (range->start == start) *range = with, status = 0;
  pthread_mutex_unlock(&engine->lock);
  return status;
}

int registerLocalMemory(Engine *engine, char *start, size_t length, const char *location, int remote) {
  assert(engine->hasTcp && length > 0 && remote && strcmp(location, "cpu:0") == 0 && !covers(engine, start, 1));
  return replaceRange(engine, NULL, (Range){start, length});
}

int unregisterLocalMemory(Engine *engine, char *start) { return replaceRange(engine, start, (Range){0}); }

static int portOf(Engine *engine, const char *name) {
  int port;
  assert(engine->live == LIVE && sscanf(name, "127.0.0.1:%d", &port) == 1 && port < PORTS && port != engine->port);
  return port;
}

// A segment's id is its port. As in Mooncake, one that is known opens also when nothing answers there.
int32_t openSegmentNoCache(Engine *engine, const char *name) {
  int port = portOf(engine, name), socket = dial(port);
  if (socket >= 0) engine->known[port] = true, close(socket);
  return engine->known[port] ? port : -1;
}

int removeLocalSegment(Engine *engine, const char *name) {
  engine->known[portOf(engine, name)] = false;
  return 0;
}

Batch *allocateBatchID(Engine *engine, size_t size) {
  assert(engine->live == LIVE);
  Batch *batch = malloc(sizeof *batch);
  *batch = (Batch){LIVE, engine, size, 0, calloc(size, sizeof(Request)), calloc(size, sizeof(atomic_int))};
  engine->batches++;
  return batch;
}

int submitTransfer(Engine *engine, Batch *batch, Request *requests, size_t count) {
  assert(batch->live == LIVE && batch->engine == engine && batch->count == 0 && count <= batch->capacity);
  if (!engine->known[requests->target]) return UNKNOWN_SEGMENT;
  assert((engine->queued += count) <= QUEUE_LIMIT);
  for (Request *request = requests; request < requests + count; request++)
    assert(request->opcode <= WRITE && request->target == requests->target && covers(engine, request->source, request->length));
  memcpy(batch->requests, requests, count * sizeof *requests);
  batch->count = count;
  detach(runBatch, batch);
  return 0;
}

int getTransferStatus(Engine *engine, Batch *batch, size_t task, Status *status) {
  assert(batch->live == LIVE && task < batch->capacity);
  if (task >= batch->count) return NO_SUCH_TASK;
  int state = batch->states[task];
  *status = (Status){state, state == COMPLETED ? batch->requests[task].length : 0};
  return 0;
}

int freeBatchID(Engine *engine, Batch *batch) {
  assert(batch->live == LIVE);
  if (batch->count > 0 && batch->states[batch->count - 1] == WAITING) return BUSY;
  batch->live = 0;
  engine->batches--;
  return 0;
}

int genNotifyInEngine(Engine *engine, uint64_t segment, Message message) {
  assert(engine->live == LIVE && segment < PORTS);
  if (!engine->known[segment]) return -1;
  char *both;
  int length = asprintf(&both, "%s%c%s", message.name, 0, message.text) + 1;
  int socket = dial(segment);
  bool ok = exchange(socket, (Header){NOTIFY, 0, length}, both);
  close(socket);
  free(both);
  return ok ? 0 : -1;
}

Message *getNotifsFromEngine(Engine *engine, int *count) {
  pthread_mutex_lock(&engine->lock);
  assert(engine->live == LIVE);
  Message *inbox = engine->inbox;
  *count = engine->messages;
  engine->inbox = NULL, engine->messages = 0;
  pthread_mutex_unlock(&engine->lock);
  return inbox;
}

int freeNotifsMsgBuf(Message *messages, int count) {
  for (int i = 0; i < count; i++) free(messages[i].name), free(messages[i].text);
  free(messages);
  return 0;
}
