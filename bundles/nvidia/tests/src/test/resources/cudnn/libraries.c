/* What the stand-in driver needs besides, so that the real cuDNN can load the kernels that it compiles for a plan. */
#include <stdlib.h>

#define NOT_SUPPORTED 801

int cuLibraryLoadData(void **library, const void *code) { return !code || !(*library = malloc(1)); }

int cuLibraryGetKernel(void **kernel, void *library, const char *name) { return !name || !(*kernel = library); }

int cuLibraryUnload(void *library) {
    free(library);
    return 0;
}

int cuKernelSetAttribute(int attribute, int value, void *kernel) { return !kernel; }

/* cuDNN loads no kernel unless it finds these too. Planning calls none of them. */
#define UNUSED(name) \
    int name(void) { return NOT_SUPPORTED; }
UNUSED(cuCtxGetLimit)
UNUSED(cuCtxPopCurrent)
UNUSED(cuCtxPushCurrent)
UNUSED(cuKernelGetAttribute)
UNUSED(cuLaunchCooperativeKernel)
UNUSED(cuLibraryLoadFromFile)
UNUSED(cuLinkAddData)
UNUSED(cuLinkComplete)
UNUSED(cuLinkCreate)
UNUSED(cuLinkDestroy)
UNUSED(cuOccupancyMaxPotentialClusterSize)
UNUSED(cuStreamGetCtx)
