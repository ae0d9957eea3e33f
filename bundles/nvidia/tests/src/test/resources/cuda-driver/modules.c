/* Modules, their variables, their kernels' parameters as the PTX or cubin states them, and launches. */
#include "standin.h"
#include <elf.h>

#define DEFAULT_SHARED (48 << 10)
#define MOST_SHARED (227 << 10)
#define MOST_VARIABLES 8
#define THREADS_PER_PROCESSOR 2048
#define BLOCKS_PER_PROCESSOR 32

struct CUmod_st {
    struct object is;
    bool is_cubin;
    char *image;
    int variables;
    struct variable {
        char name[64];
        void *memory;
        size_t bytes;
    } variable[MOST_VARIABLES];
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

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    char log[64];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    return cuModuleLoadDataEx(module, image, 2, options, (void *[]){log, (void *)sizeof log});
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER_CONTEXT();
    USE(module, MODULE);
    module->is.dead = true;
    for (int i = 0; i < module->variables; i++) release(MEMORY, module->variable[i].memory);
    free(module->image);
    return CUDA_SUCCESS;
}

/* Returns the size of a variable in a cubin's symbol table, or 0. */
static size_t size_in_cubin(const char *image, const char *name) {
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    for (int i = 0; i < header->e_shnum; i++) {
        const Elf64_Sym *symbols = (const void *)(image + sections[i].sh_offset);
        for (size_t n = 0; sections[i].sh_type == SHT_SYMTAB && n < sections[i].sh_size / sizeof *symbols; n++)
            if (ELF64_ST_TYPE(symbols[n].st_info) == STT_OBJECT &&
                strcmp(image + sections[sections[i].sh_link].sh_offset + symbols[n].st_name, name) == 0)
                return symbols[n].st_size;
    }
    return 0;
}

static size_t size_in_ptx(const char *text, const char *name) {
    for (const char *line = text; line; line = strchr(line + 1, '\n')) {
        char space[8], found[64];
        size_t bits, length = 1;
        int fields = sscanf(line, " .%7[a-z] .align %*d .%*[bsuf]%zu %63[^[; ][%zu]", space, &bits, found, &length);
        if (fields >= 3 && (!strcmp(space, "global") || !strcmp(space, "const")) && !strcmp(found, name))
            return bits / 8 * length;
    }
    return 0;
}

/* A variable gets its memory at its first use, as zeros: initializers are not read. */
static struct variable *variable_of(CUmodule module, const char *name) {
    for (int i = 0; i < module->variables; i++)
        if (strcmp(module->variable[i].name, name) == 0) return &module->variable[i];
    size_t bytes = (module->is_cubin ? size_in_cubin : size_in_ptx)(module->image, name);
    if (bytes == 0 || module->variables == MOST_VARIABLES || !current()) return NULL;
    struct variable *made = &module->variable[module->variables++];
    snprintf(made->name, sizeof made->name, "%s", name);
    if (allocate(MEMORY, &made->memory, made->bytes = bytes) != CUDA_SUCCESS) abort();
    memset(made->memory, 0, bytes);
    return made;
}

/* For a kernel's twin. The test must have asked for the variable before. */
void *global_of(CUmodule module, const char *name) { return variable_of(module, name)->memory; }

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
    ENTER_CONTEXT();
    USE(module, MODULE);
    struct variable *found = variable_of(module, name);
    REQUIRE(found, CUDA_ERROR_NOT_FOUND);
    *address = (CUdeviceptr)found->memory;
    *bytes = found->bytes;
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
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        function->allows_large_clusters = value;
        return CUDA_SUCCESS;
    }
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

static int blocks_per_processor(CUfunction function, size_t threads, size_t shared) {
    if (threads > 1024 || shared > (size_t)function->shared_limit) return 0;
    size_t by_threads = THREADS_PER_PROCESSOR / threads, by_memory = shared ? MOST_SHARED / shared : by_threads;
    size_t least = by_threads < by_memory ? by_threads : by_memory;
    return least < BLOCKS_PER_PROCESSOR ? least : BLOCKS_PER_PROCESSOR;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads, size_t shared) {
    ENTER_FUNCTION(function);
    REQUIRE(threads > 0, CUDA_ERROR_INVALID_VALUE);
    *blocks = blocks_per_processor(function, threads, shared);
    return CUDA_SUCCESS;
}

static CUresult read_attributes(const CUlaunchConfig *config, struct work *launch) {
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        switch (config->attrs[i].id) {
        case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: launch->cooperative = value->cooperative; break;
        case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
            launch->cluster = value->clusterDim.x * value->clusterDim.y * value->clusterDim.z;
            REQUIRE(launch->cluster > 0 && launch->cluster <= (launch->function->allows_large_clusters ? 16 : 8) &&
                        config->gridDimX % value->clusterDim.x == 0 && config->gridDimY % value->clusterDim.y == 0 &&
                        config->gridDimZ % value->clusterDim.z == 0,
                    CUDA_ERROR_INVALID_CLUSTER_SIZE);
            break;
        default: return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return CUDA_SUCCESS;
}

static CUresult launch_kernel(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra) {
    size_t block = (size_t)config->blockDimX * config->blockDimY * config->blockDimZ, shared = config->sharedMemBytes;
    size_t blocks = (size_t)config->gridDimX * config->gridDimY * config->gridDimZ;
    struct work launch = {.what = LAUNCH, .function = function, .threads = block * blocks, .blocks = blocks, .cluster = 1};
    REQUIRE(launch.threads > 0 && block <= 1024 && shared <= (size_t)function->shared_limit, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(!extra && (arguments || function->parameters == 0), CUDA_ERROR_INVALID_VALUE);
    CUresult status = read_attributes(config, &launch);
    REQUIRE(status == CUDA_SUCCESS, status);
    REQUIRE(!launch.cooperative || blocks <= (size_t)PROCESSORS * blocks_per_processor(function, block, shared),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    int length = snprintf(last_launch, sizeof last_launch, "%s %s on %d <<<%u,%u,%u; %u,%u,%u; %zu>>> cache %d:",
                          function->module->is_cubin ? "cubin" : "ptx", function->name, current()->device,
                          config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX, config->blockDimY,
                          config->blockDimZ, shared, function->cache_config);
    for (int i = 0; i < function->parameters; i++) {
        REQUIRE(function->sizes[i] <= ARGUMENT_BYTES, CUDA_ERROR_NOT_SUPPORTED);
        memcpy(launch.arguments[i], arguments[i], function->sizes[i]);
        for (size_t at = 0; at < function->sizes[i] && length + 4 < (int)sizeof last_launch; at++)
            length += sprintf(last_launch + length, at ? "%02x" : " %02x", (unsigned char)launch.arguments[i][at]);
    }
    return enqueue(config->hStream, launch);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments,
                        void **extra) {
    ENTER_FUNCTION(function);
    CUlaunchConfig config = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream};
    return launch_kernel(&config, function, arguments, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra) {
    ENTER_FUNCTION(function);
    return launch_kernel(config, function, arguments, extra);
}
