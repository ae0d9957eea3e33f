/* One function for each shape of call that a binding can describe. -DMAJOR is the library's version. */
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int major_version(void) { return MAJOR; }

double mix(int8_t a, int16_t b, int32_t c, int64_t d, float e, double f, bool negate) {
    double sum = (double)(a + b + c + d) + e + f;
    return negate ? -sum : sum;
}

/* Both versions export the old name, as the CUDA driver does. */
int size(void) { return 32; }
#if MAJOR >= 2
int size_v2(void) { return 64; }
int area(int width, int height) { return width * height; }
#else
int area(int side) { return side * side; }
#endif
int exported_early(void) { return 7; }

long length(const char *text) { return text ? (long)strlen(text) : -1; }
const char *echo(const char *text) { return text; }
long total_length(const char **texts, int count) {
    long total = 0;
    for (int i = 0; i < count; i++) total += texts[i] ? (long)strlen(texts[i]) : 100;
    return total;
}

int outputs(int ok, int *number, const char **text, void **pointer) {
    if (!ok) return 1;
    if (number) *number = 42;
    *text = "forty-two";
    *pointer = (void *)0x2a;
    return 0;
}

void twice(long *values, int count) {
    for (int i = 0; i < count; i++) values[i] *= 2;
}

typedef struct { float x; double y; } point;
typedef struct { int8_t tag; point origin; char name[6]; int16_t sizes[3]; void *data; bool last; } shape;

point midpoint(point a, point b) { return (point){(a.x + b.x) / 2, (a.y + b.y) / 2}; }

shape grown(shape s) {
    s.tag++;
    s.origin.y += 1;
    s.sizes[2] *= 2;
    s.last = !s.last;
    return s;
}

void grow_all(shape *shapes, int count) {
    for (int i = 0; i < count; i++) shapes[i] = grown(shapes[i]);
}

const point *origin_of(const shape *s) { return s ? &s->origin : NULL; }

int visit(int (*visitor)(int, const char *, point), int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += visitor(i, "item", (point){(float)i, 0.5});
    return sum;
}

long address_from(void *(*source)(void)) { return (long)source(); }

static int (*listener)(int, const char *, point);
void set_listener(int (*kept)(int, const char *, point)) { listener = kept; }

static void *fire(void *result) {
    *(int *)result = listener(5, "event", (point){1, 2});
    return NULL;
}

int fire_on_new_thread(void) {
    int result = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, fire, &result);
    pthread_join(thread, NULL);
    return result;
}
