/* Stands in for a library that cuDNN opens by name. As cuBLASLt it has a version, and no device to make anything on. */
#include <stddef.h>

#define NOT_INITIALIZED(name) \
    int cublasLt##name() { return 1; }

size_t cublasLtGetVersion(void) { return 130100; }

NOT_INITIALIZED(GetProperty)
NOT_INITIALIZED(Create)
NOT_INITIALIZED(Destroy)
NOT_INITIALIZED(MatmulDescCreate)
NOT_INITIALIZED(MatmulDescDestroy)
NOT_INITIALIZED(MatmulDescSetAttribute)
NOT_INITIALIZED(MatrixLayoutCreate)
NOT_INITIALIZED(MatrixLayoutDestroy)
NOT_INITIALIZED(MatrixLayoutSetAttribute)
NOT_INITIALIZED(MatmulPreferenceCreate)
NOT_INITIALIZED(MatmulPreferenceDestroy)
NOT_INITIALIZED(MatmulPreferenceSetAttribute)
NOT_INITIALIZED(MatmulAlgoGetHeuristic)
