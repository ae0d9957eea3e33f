package org.backplane.nvidia.cuda;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.backplane.api.NativeCallException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.Addresses;
import org.backplane.device.spi.CheckedAccelerator;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.StreamResource;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.runtime.Ffm;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** A {@code CUmodule} with its functions. It is unloaded only after the launches that use it. */
final class LoadedModule implements CudaModule, StreamResource {
    private static final int LOG_BYTES = 16 << 10;

    private final PrimaryContext context;
    private final ModuleBinding cuda;
    private final CheckedAccelerator accelerator;
    private final Device device;
    private final long handle;
    private final Owner owner;
    private final PendingWork pendingWork = new PendingWork();
    private final ConcurrentMap<String, LoadedFunction> functions = new ConcurrentHashMap<>();

    /** Kept only where the driver cannot tell a kernel's parameters. */
    private final @Nullable ModuleImage image;

    LoadedModule(
            PrimaryContext context, CheckedAccelerator accelerator, Device device, ModuleImage image, Owner owner) {
        this.context = context;
        this.cuda = context.driver().modules();
        this.accelerator = accelerator;
        this.device = device;
        this.owner = owner;
        this.image = cuda.hasParameterInfo() ? null : image;
        this.handle = context.driver().threads().call(() -> load(context, image));
    }

    private static long load(PrimaryContext context, ModuleImage image) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment log = arena.allocate(LOG_BYTES);
            int[] options = {ModuleBinding.CU_JIT_ERROR_LOG_BUFFER, ModuleBinding.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
            long[] values = {log.address(), LOG_BYTES};
            long[] module = new long[1];
            int status = context.status(() -> context.driver()
                    .modules()
                    .cuModuleLoadDataEx(module, image.bytes(), options.length, options, values));
            if (status != StartBinding.CUDA_SUCCESS) {
                String text = context.driver().statuses().describe(status) + "\n" + Ffm.readChars(log);
                throw new NativeCallException("cuModuleLoadDataEx", status, text.strip());
            }
            return module[0];
        }
    }

    private LoadedFunction find(String name) {
        LoadedFunction known = functions.get(name);
        return known != null ? known : context.blocking(() -> functions.computeIfAbsent(name, this::lookUp));
    }

    private LoadedFunction lookUp(String name) {
        long[] function = new long[1];
        int status = cuda.cuModuleGetFunction(function, handle, name);
        if (status == ModuleBinding.CUDA_ERROR_NOT_FOUND) {
            throw new IllegalArgumentException(
                    "the module has no kernel named '" + name + "': use its mangled name, or declare it extern \"C\"");
        }
        context.check("cuModuleGetFunction", status);
        List<Integer> sizes = image == null
                ? askForSizes(function[0])
                : image.parameterSizes(name).orElseGet(() -> askForSizes(function[0])); // The stub then says why not.
        return new LoadedFunction(context, name, function[0], sizes);
    }

    private List<Integer> askForSizes(long function) {
        List<Integer> sizes = new ArrayList<>();
        long[] size = new long[1];
        while (true) {
            int status = cuda.cuFuncGetParamInfo(function, sizes.size(), new long[1], size);
            if (status == ModuleBinding.CUDA_ERROR_INVALID_VALUE) {
                return sizes; // Past the last one.
            }
            context.check("cuFuncGetParamInfo", status);
            sizes.add(Math.toIntExact(size[0]));
        }
    }

    @Override
    public PendingWork pendingWork() {
        return pendingWork;
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public CudaFunction function(String name) {
        find(name);
        return new CudaFunction(owner.self(CudaModule.class), name);
    }

    @Override
    public void launch(String function, Stream stream, KernelLaunch launch) {
        LoadedFunction kernel = find(function);
        try (Submission work = Submission.on(stream, device)) {
            work.use(owner.self(CudaModule.class), LoadedModule.class);
            kernel.launch(work, launch);
        }
    }

    @Override
    public void setCacheConfig(String function, CacheConfig config) {
        find(function).setCacheConfig(config);
    }

    @Override
    public List<Integer> parameterSizes(String function) {
        return find(function).parameterSizes();
    }

    @Override
    public int residentBlocks(String function, int threads, int sharedMemory) {
        return find(function).residentBlocksPerProcessor(threads, sharedMemory)
                * context.attribute(DeviceBinding.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    }

    @Override
    public Buffer global(String name) {
        long[] address = new long[1];
        long[] bytes = new long[1];
        int status = context.blocking(() -> cuda.cuModuleGetGlobal(address, bytes, handle, name));
        if (status == ModuleBinding.CUDA_ERROR_NOT_FOUND) {
            throw new IllegalArgumentException("the module has no variable named '" + name
                    + "': declare it __device__ or __constant__, and use its mangled name if it is in a namespace");
        }
        context.check("cuModuleGetGlobal", status);
        try (Hold<LoadedModule> self = Hold.on(owner.self(CudaModule.class), LoadedModule.class)) {
            Buffer buffer = accelerator.unsafeAdoptBuffer(device.index(), address[0], bytes[0]);
            Addresses.keepWhileUsed(buffer, self);
            return buffer;
        }
    }

    @Override
    public long unsafeFunctionHandle(String function) {
        return find(function).handle();
    }

    @Override
    public void close() {
        pendingWork.await();
        context.callBlocking("cuModuleUnload", () -> cuda.cuModuleUnload(handle));
    }
}
