/* The twins in C of the tests' kernels, chosen by name. Each runs on a stream's thread, with the lock held. */
#include "standin.h"
#include <math.h>

#define ARGUMENT(type, index) (*(type *)memcpy(&(type){0}, launch->arguments[index], sizeof(type)))

static bool may_touch(struct work *launch, const void *address, size_t bytes) {
    bool reachable = is_reachable(address, bytes, launch->function->is.context);
    if (!reachable) violation("a kernel used memory that is not allocated, or that its device cannot reach");
    return reachable;
}

/* saxpy(float a, const float *x, float *y, int n), with one thread for each element. */
static void saxpy(struct work *launch) {
    float a = ARGUMENT(float, 0), *x = ARGUMENT(float *, 1), *y = ARGUMENT(float *, 2);
    size_t n = ARGUMENT(int, 3);
    if (!may_touch(launch, x, n * sizeof *x) || !may_touch(launch, y, n * sizeof *y)) return;
    for (size_t i = 0; i < n && i < launch->threads; i++) y[i] += a * x[i];
}

/* cluster_ranks(int *out) stores each block's rank in its cluster. */
static void cluster_ranks(struct work *launch) {
    int *out = ARGUMENT(int *, 0);
    if (!may_touch(launch, out, launch->blocks * sizeof *out)) return;
    for (size_t block = 0; block < launch->blocks; block++) out[block] = block % launch->cluster;
}

/* count_blocks(int *out) has each block wait for all, and store how many have arrived. */
static void count_blocks(struct work *launch) {
    int *out = ARGUMENT(int *, 0);
    if (!launch->cooperative) violation("a grid waited for itself in a launch that is not cooperative");
    if (!may_touch(launch, out, (launch->blocks + 1) * sizeof *out)) return;
    for (size_t i = 0; i <= launch->blocks; i++) out[i] = launch->blocks;
}

/* copy_tile(CUtensorMap map, int column, int row, float *out) loads one tile of a matrix. */
static void copy_tile(struct work *launch) {
    struct tensor_map map = ARGUMENT(struct tensor_map, 0);
    size_t left = ARGUMENT(int, 1), top = ARGUMENT(int, 2);
    float *out = ARGUMENT(float *, 3);
    if (!may_touch(launch, out, map.tile[0] * map.tile[1] * sizeof *out)) return;
    for (size_t row = top; row < top + map.tile[1]; row++)
        for (size_t column = left; column < left + map.tile[0]; column++) {
            float *from = (float *)(map.data + row * map.strides[1] + column * map.strides[0]);
            bool inside = row < map.extents[1] && column < map.extents[0];
            *out++ = inside && may_touch(launch, from, sizeof *from) ? *from : map.fills_with_nan ? NAN : 0;
        }
}

/* add_step() adds the constant `step` to each element of the variable `totals[4]`. */
static void add_step(struct work *launch) {
    int *totals = global_of(launch->function->module, "totals"), *step = global_of(launch->function->module, "step");
    for (int i = 0; i < 4; i++) totals[i] += *step;
}

/* Both of TVM's kernels named multiply_twice(float *a, float *b, float *product), with one thread for each element. */
static void multiply_twice(struct work *launch) {
    float *a = ARGUMENT(float *, 0), *b = ARGUMENT(float *, 1), *product = ARGUMENT(float *, 2);
    size_t bytes = launch->threads * sizeof *a;
    if (!may_touch(launch, a, bytes) || !may_touch(launch, b, bytes) || !may_touch(launch, product, bytes)) return;
    for (size_t i = 0; i < launch->threads; i++) product[i] = a[i] * b[i];
}

void run_kernel(struct work *launch) {
#define TWIN(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(struct work *);
    } twins[] = {TWIN(saxpy), TWIN(cluster_ranks), TWIN(count_blocks), TWIN(copy_tile), TWIN(add_step), TWIN(multiply_twice)};
    if (!is_live(launch->function->module, MODULE)) {
        violation("a module was unloaded under its launch");
        return;
    }
    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++)
        if (strstr(launch->function->name, twins[i].name)) twins[i].run(launch);
}
