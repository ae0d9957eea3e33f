/* Stands in for cuBLASLt while the real cuDNN plans. It has one algorithm for every product, and computes nothing. */
#include <stdlib.h>
#include <string.h>

#define HEURISTIC_RESULT_BYTES 96

static int compute_type;

/* Returns the cublasComputeType_t that cuDNN asked for last. */
int standin_cublas_compute_type(void) { return compute_type; }

size_t cublasLtGetVersion(void) { return 130100; }

int cublasLtGetProperty(int property, int *value) {
    *value = (int[]){13, 1, 0}[property];
    return 0;
}

static int create(void **object) { return !(*object = malloc(1)); }

static int destroy(void *object) {
    free(object);
    return 0;
}

int cublasLtCreate(void **handle) { return create(handle); }
int cublasLtMatrixLayoutCreate(void **layout) { return create(layout); }
int cublasLtMatmulPreferenceCreate(void **preference) { return create(preference); }

int cublasLtMatmulDescCreate(void **product, int compute) {
    compute_type = compute;
    return create(product);
}

int cublasLtDestroy(void *handle) { return destroy(handle); }
int cublasLtMatrixLayoutDestroy(void *layout) { return destroy(layout); }
int cublasLtMatmulPreferenceDestroy(void *preference) { return destroy(preference); }
int cublasLtMatmulDescDestroy(void *product) { return destroy(product); }

int cublasLtMatmulDescSetAttribute(void *product) { return !product; }
int cublasLtMatrixLayoutSetAttribute(void *layout) { return !layout; }
int cublasLtMatmulPreferenceSetAttribute(void *preference) { return !preference; }

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *product, void *a, void *b, void *c, void *d, void *preference,
                                   int wanted, void *results, int *count) {
    memset(results, 0, HEURISTIC_RESULT_BYTES);
    *count = 1;
    return 0;
}
