package org.backplane.nvidia.cuda;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.stream.IntStream;
import org.backplane.api.NativeCallException;
import org.backplane.device.Buffer;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.Dim3;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.TensorMap;

/** One kernel of a loaded module: its parameters, and the launch itself. It is thread-safe. */
final class LoadedFunction {
    private static final int ALIGNMENT = 16;

    /** The most blocks that a cluster may have on every device. A kernel must ask for more. */
    private static final int PORTABLE_CLUSTER = 8;

    private final PrimaryContext context;
    private final ModuleBinding cuda;
    private final String name;
    private final long handle;
    private final int[] sizes;

    /** A launch's scratch memory has a pointer to each argument, and then the arguments at these offsets. */
    private final int[] offsets;

    /** Where the arguments end. Tensor maps are encoded there, and then the launch's configuration is written there. */
    private final int workOffset;

    private volatile int sharedMemoryLimit;
    private volatile boolean allowsLargeClusters;

    /** The context must be current. */
    LoadedFunction(PrimaryContext context, String name, long handle, List<Integer> parameterSizes) {
        this.context = context;
        this.cuda = context.driver().modules();
        this.name = name;
        this.handle = handle;
        this.sizes = parameterSizes.stream().mapToInt(Integer::intValue).toArray();
        this.offsets = new int[sizes.length];
        int end = sizes.length * Long.BYTES;
        for (int i = 0; i < sizes.length; i++) {
            offsets[i] = Math.ceilDiv(end, ALIGNMENT) * ALIGNMENT;
            end = offsets[i] + sizes[i];
        }
        this.workOffset = Math.ceilDiv(end, ALIGNMENT) * ALIGNMENT;
        int[] limit = new int[1];
        context.check(
                "cuFuncGetAttribute",
                cuda.cuFuncGetAttribute(limit, ModuleBinding.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, handle));
        this.sharedMemoryLimit = limit[0];
    }

    long handle() {
        return handle;
    }

    List<Integer> parameterSizes() {
        return IntStream.of(sizes).boxed().toList();
    }

    void launch(Submission work, KernelLaunch launch) {
        MemorySegment arguments = pack(work, launch.arguments());
        if (launch.sharedMemory() > sharedMemoryLimit) {
            context.blocking(() -> raiseSharedMemoryLimit(launch.sharedMemory()));
        }
        if (launch.cluster().isPresent() || launch.cooperative()) {
            launchWithAttributes(work, launch, arguments);
            return;
        }
        Dim3 grid = launch.grid();
        Dim3 block = launch.block();
        int status;
        context.push();
        try {
            status = cuda.cuLaunchKernel(
                    handle,
                    grid.x(),
                    grid.y(),
                    grid.z(),
                    block.x(),
                    block.y(),
                    block.z(),
                    launch.sharedMemory(),
                    work.stream(),
                    arguments.address(),
                    0);
        } finally {
            context.pop();
        }
        if (status != StartBinding.CUDA_SUCCESS) {
            throw refused("cuLaunchKernel", status, describe(launch));
        }
    }

    private void launchWithAttributes(Submission work, KernelLaunch launch, MemorySegment arguments) {
        Dim3 cluster = launch.cluster().orElse(null);
        if (cluster != null
                && (long) cluster.x() * cluster.y() * cluster.z() > PORTABLE_CLUSTER
                && !allowsLargeClusters) {
            context.blocking(() -> allowLargeClusters(launch));
        }
        long config = LaunchConfig.write(arguments, workOffset, launch, work.stream());
        int status;
        context.push();
        try {
            status = cuda.cuLaunchKernelEx(config, handle, arguments.address(), 0);
        } finally {
            context.pop();
        }
        if (status != StartBinding.CUDA_SUCCESS) {
            String fix = status == ModuleBinding.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
                    ? ": launch no more blocks than residentBlocks returns"
                    : "";
            throw refused("cuLaunchKernelEx", status, describe(launch) + fix);
        }
    }

    private boolean allowLargeClusters(KernelLaunch launch) {
        int status =
                cuda.cuFuncSetAttribute(handle, ModuleBinding.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
        if (status != StartBinding.CUDA_SUCCESS) {
            throw refused("cuFuncSetAttribute", status, describe(launch));
        }
        allowsLargeClusters = true;
        return true;
    }

    int residentBlocksPerProcessor(int threads, int sharedMemory) {
        if (threads < 1 || sharedMemory < 0) {
            throw new IllegalArgumentException(
                    "a block has 1 thread or more and 0 bytes of shared memory or more, and not %d and %d"
                            .formatted(threads, sharedMemory));
        }
        int[] blocks = new int[1];
        context.callBlocking("cuOccupancyMaxActiveBlocksPerMultiprocessor", () -> {
            raiseSharedMemoryLimit(sharedMemory); // Above the kernel's limit the driver answers 0.
            return cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, handle, threads, sharedMemory);
        });
        return blocks[0];
    }

    private static String describe(KernelLaunch launch) {
        return "grid " + shape(launch.grid()) + " and block " + shape(launch.block())
                + launch.cluster()
                        .map(size -> ", in clusters of " + shape(size))
                        .orElse("");
    }

    private static String shape(Dim3 size) {
        return size.x() + " x " + size.y() + " x " + size.z();
    }

    private NativeCallException refused(String function, int status, String request) {
        return new NativeCallException(
                function, status, context.driver().statuses().describe(status) + ", for " + name + " with " + request);
    }

    /** The driver reads as many arguments and bytes as the kernel has, whatever it is given. */
    private MemorySegment pack(Submission work, List<Object> arguments) {
        if (arguments.size() != sizes.length) {
            throw new IllegalArgumentException("%s takes %d arguments and got %d: pass values of %s bytes"
                    .formatted(name, sizes.length, arguments.size(), parameterSizes()));
        }
        MemorySegment scratch = work.scratch(workOffset + Math.max(TensorMaps.WORK_BYTES, LaunchConfig.BYTES));
        for (int i = 0; i < sizes.length; i++) {
            scratch.setAtIndex(JAVA_LONG, i, scratch.address() + offsets[i]);
            switch (arguments.get(i)) {
                case Buffer buffer -> scratch.set(JAVA_LONG, place(i, Long.BYTES, "Buffer"), work.address(buffer, 0));
                case Integer value -> scratch.set(JAVA_INT, place(i, Integer.BYTES, "int"), value);
                case Float value -> scratch.set(JAVA_FLOAT, place(i, Float.BYTES, "float"), value);
                case Long value -> scratch.set(JAVA_LONG, place(i, Long.BYTES, "long"), value);
                case Double value -> scratch.set(JAVA_DOUBLE, place(i, Double.BYTES, "double"), value);
                case Short value -> scratch.set(ValueLayout.JAVA_SHORT, place(i, Short.BYTES, "short"), value);
                case Byte value -> scratch.set(JAVA_BYTE, place(i, Byte.BYTES, "byte"), value);
                case Boolean value -> scratch.set(ValueLayout.JAVA_BOOLEAN, place(i, 1, "boolean"), value);
                case TensorMap map ->
                    TensorMaps.encode(
                            context, work, map, scratch, workOffset, place(i, TensorMaps.MAP_BYTES, "TensorMap"));
                case MemorySegment struct ->
                    MemorySegment.copy(struct, 0, scratch, place(i, struct.byteSize(), "struct"), struct.byteSize());
                default -> throw new AssertionError("KernelLaunch admits no other type");
            }
        }
        return scratch;
    }

    private long place(int index, long size, String type) {
        if (size != sizes[index]) {
            throw new IllegalArgumentException(
                    "parameter %d of %s has %d bytes, and the %s passed for it has %d: pass the type that the kernel declares"
                            .formatted(index, name, sizes[index], type, size));
        }
        return offsets[index];
    }

    /** A kernel must ask for more than 48 KiB before it is launched with that. */
    private synchronized boolean raiseSharedMemoryLimit(int bytes) {
        if (bytes <= sharedMemoryLimit) {
            return false;
        }
        int status =
                cuda.cuFuncSetAttribute(handle, ModuleBinding.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
        if (status != StartBinding.CUDA_SUCCESS) {
            throw refused("cuFuncSetAttribute", status, bytes + " bytes of shared memory");
        }
        sharedMemoryLimit = bytes;
        return true;
    }

    void setCacheConfig(CacheConfig config) {
        int preference = switch (config) {
            case PREFER_NONE -> ModuleBinding.CU_FUNC_CACHE_PREFER_NONE;
            case PREFER_SHARED -> ModuleBinding.CU_FUNC_CACHE_PREFER_SHARED;
            case PREFER_L1 -> ModuleBinding.CU_FUNC_CACHE_PREFER_L1;
            case PREFER_EQUAL -> ModuleBinding.CU_FUNC_CACHE_PREFER_EQUAL;
        };
        context.callBlocking("cuFuncSetCacheConfig", () -> cuda.cuFuncSetCacheConfig(handle, preference));
    }
}
