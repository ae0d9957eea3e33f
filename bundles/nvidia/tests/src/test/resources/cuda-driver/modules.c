/* Modules, their kernels' parameters as the PTX or cubin states them, and launches. */
#include "standin.h"
#include <elf.h>

#define DEFAULT_SHARED (48 << 10)
#define MOST_SHARED (227 << 10)

struct CUmod_st {
    struct object is;
    bool is_cubin;
    char *image;
};

static int loads;
static char last_launch[512];

int standin_module_loads(void) { return loads; }

/* Describes the launch that was queued last. */
const char *standin_last_launch(void) { return last_launch; }

static size_t cubin_size(const Elf64_Ehdr *header) {
    size_t sections = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    size_t segments = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
    return sections > segments ? sections : segments;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
    ENTER_CONTEXT();
    REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            CUDA_ERROR_INVALID_VALUE);
    bool is_cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
    REQUIRE(!is_cubin || current()->device == 0, CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (!is_cubin && !strstr(image, ".target")) {
        snprintf(values[0], (size_t)values[1], "ptxas fatal : Missing .target directive");
        return CUDA_ERROR_INVALID_PTX;
    }
    size_t size = is_cubin ? cubin_size(image) : strlen(image) + 1;
    *module = make(MODULE, sizeof **module);
    (*module)->is_cubin = is_cubin;
    (*module)->image = memcpy(malloc(size), image, size);
    loads++;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER_CONTEXT();
    USE(module, MODULE);
    module->is.dead = true;
    free(module->image);
    return CUDA_SUCCESS;
}

static bool read_ptx(const char *text, CUfunction function) {
    char wanted[256];
    snprintf(wanted, sizeof wanted, ".entry %s(", function->name);
    const char *at = strstr(text, wanted);
    if (!at) return false;
    const char *end = strchr(at, ')');
    while ((at = strstr(at + 1, ".param")) && at < end && function->parameters < MOST_PARAMETERS) {
        int bits, length;
        if (sscanf(at, ".param .align %*d .b8 %*[^[][%d]", &length) == 1)
            function->sizes[function->parameters++] = length;
        else if (sscanf(at, ".param .%*[bsuf]%d", &bits) == 1)
            function->sizes[function->parameters++] = bits / 8;
    }
    return true;
}

static bool read_cubin(const char *image, CUfunction function) {
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    char wanted[256];
    snprintf(wanted, sizeof wanted, ".nv.info.%s", function->name);
    for (int i = 0; i < header->e_shnum; i++) {
        if (strcmp(image + sections[header->e_shstrndx].sh_offset + sections[i].sh_name, wanted) != 0) continue;
        const uint16_t *at = (const void *)(image + sections[i].sh_offset), *end = at + sections[i].sh_size / 2;
        for (; at < end; at += 2 + ((at[0] & 0xff) == 4 ? at[1] / 2 : 0))
            if (at[0] >> 8 == 0x17 && at[4] < MOST_PARAMETERS) {
                function->sizes[at[4]] = at[7] >> 2;
                function->parameters++;
            }
        return true;
    }
    return false;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER_CONTEXT();
    USE(module, MODULE);
    CUfunction found = make(FUNCTION, sizeof *found);
    found->module = module;
    found->shared_limit = DEFAULT_SHARED;
    snprintf(found->name, sizeof found->name, "%s", name);
    REQUIRE((module->is_cubin ? read_cubin : read_ptx)(module->image, found), CUDA_ERROR_NOT_FOUND);
    *function = found;
    return CUDA_SUCCESS;
}

#define ENTER_FUNCTION(function) \
    ENTER_CONTEXT(); \
    USE(function, FUNCTION); \
    USE(function->module, MODULE)

#if VERSION >= 12040
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    ENTER_FUNCTION(function);
    REQUIRE(index < (size_t)function->parameters, CUDA_ERROR_INVALID_VALUE);
    *offset = index * ARGUMENT_BYTES;
    *size = function->sizes[index];
    return CUDA_SUCCESS;
}
#endif

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    ENTER_FUNCTION(function);
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_INVALID_VALUE);
    *value = function->shared_limit;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    ENTER_FUNCTION(function);
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= MOST_SHARED, CUDA_ERROR_INVALID_VALUE);
    function->shared_limit = value;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
    ENTER_FUNCTION(function);
    REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL, CUDA_ERROR_INVALID_VALUE);
    function->cache_config = config;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments,
                        void **extra) {
    ENTER_FUNCTION(function);
    size_t block = (size_t)block_x * block_y * block_z;
    struct work launch = {.what = LAUNCH, .function = function, .threads = block * grid_x * grid_y * grid_z};
    REQUIRE(launch.threads > 0 && block <= 1024 && shared <= (unsigned)function->shared_limit, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(!extra && (arguments || function->parameters == 0), CUDA_ERROR_INVALID_VALUE);
    int length = snprintf(last_launch, sizeof last_launch, "%s %s on %d <<<%u,%u,%u; %u,%u,%u; %u>>> cache %d:",
                          function->module->is_cubin ? "cubin" : "ptx", function->name, current()->device, grid_x,
                          grid_y, grid_z, block_x, block_y, block_z, shared, function->cache_config);
    for (int i = 0; i < function->parameters; i++) {
        REQUIRE(function->sizes[i] <= ARGUMENT_BYTES, CUDA_ERROR_NOT_SUPPORTED);
        memcpy(launch.arguments[i], arguments[i], function->sizes[i]);
        for (size_t at = 0; at < function->sizes[i] && length + 4 < (int)sizeof last_launch; at++)
            length += sprintf(last_launch + length, at ? "%02x" : " %02x", (unsigned char)launch.arguments[i][at]);
    }
    return enqueue(stream, launch);
}

/* The twin of saxpy(float a, const float *x, float *y, int n), with one thread for each element. */
static void saxpy(struct work *launch) {
    float a, *x, *y;
    int n;
    memcpy(&a, launch->arguments[0], sizeof a);
    memcpy(&x, launch->arguments[1], sizeof x);
    memcpy(&y, launch->arguments[2], sizeof y);
    memcpy(&n, launch->arguments[3], sizeof n);
    if (!is_allocated(x, n * sizeof *x) || !is_allocated(y, n * sizeof *y)) {
        violation("a kernel used memory that is not allocated");
        return;
    }
    for (size_t i = 0; i < (size_t)n && i < launch->threads; i++) y[i] += a * x[i];
}

void run_kernel(struct work *launch) {
    if (!is_live(launch->function->module, MODULE))
        violation("a module was unloaded under its launch");
    else if (strstr(launch->function->name, "saxpy"))
        saxpy(launch);
}
