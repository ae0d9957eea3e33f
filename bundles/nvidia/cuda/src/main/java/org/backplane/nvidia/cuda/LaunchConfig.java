package org.backplane.nvidia.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import org.backplane.nvidia.Dim3;
import org.backplane.nvidia.KernelLaunch;

/** Writes a {@code CUlaunchConfig} and its attributes into a launch's scratch memory, so that nothing is allocated. */
final class LaunchConfig {
    /** {@code CUlaunchConfig}. The ABI check compares each named member with the header. */
    static final StructLayout CONFIG = MemoryLayout.structLayout(
            JAVA_INT.withName("gridDimX"),
            JAVA_INT.withName("gridDimY"),
            JAVA_INT.withName("gridDimZ"),
            JAVA_INT.withName("blockDimX"),
            JAVA_INT.withName("blockDimY"),
            JAVA_INT.withName("blockDimZ"),
            JAVA_INT.withName("sharedMemBytes"),
            MemoryLayout.paddingLayout(4),
            JAVA_LONG.withName("hStream"),
            JAVA_LONG.withName("attrs"),
            JAVA_INT.withName("numAttrs"),
            MemoryLayout.paddingLayout(4));

    /** {@code CUlaunchAttribute}. Its value is a union, and the members that are used here begin with integers. */
    static final StructLayout ATTRIBUTE = MemoryLayout.structLayout(
            JAVA_INT.withName("id"),
            MemoryLayout.paddingLayout(4),
            MemoryLayout.sequenceLayout(16, JAVA_INT).withName("value"));

    /** The configuration, and room for both attributes behind it. */
    static final int BYTES = (int) (CONFIG.byteSize() + 2 * ATTRIBUTE.byteSize());

    private static final long GRID = offset(CONFIG, "gridDimX");
    private static final long BLOCK = offset(CONFIG, "blockDimX");
    private static final long SHARED_MEMORY = offset(CONFIG, "sharedMemBytes");
    private static final long STREAM = offset(CONFIG, "hStream");
    private static final long ATTRIBUTES = offset(CONFIG, "attrs");
    private static final long ATTRIBUTE_COUNT = offset(CONFIG, "numAttrs");
    private static final long VALUE = offset(ATTRIBUTE, "value");

    private LaunchConfig() {}

    private static long offset(StructLayout struct, String member) {
        return struct.byteOffset(MemoryLayout.PathElement.groupElement(member));
    }

    /** Writes at an offset that is a multiple of 8, and returns the configuration's address. */
    static long write(MemorySegment scratch, long at, KernelLaunch launch, long stream) {
        long first = at + CONFIG.byteSize();
        long next = first;
        if (launch.cluster().isPresent()) {
            scratch.set(JAVA_INT, next, ModuleBinding.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
            write(scratch, next + VALUE, launch.cluster().get());
            next += ATTRIBUTE.byteSize();
        }
        if (launch.cooperative()) {
            scratch.set(JAVA_INT, next, ModuleBinding.CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
            scratch.set(JAVA_INT, next + VALUE, 1);
            next += ATTRIBUTE.byteSize();
        }
        write(scratch, at + GRID, launch.grid());
        write(scratch, at + BLOCK, launch.block());
        scratch.set(JAVA_INT, at + SHARED_MEMORY, launch.sharedMemory());
        scratch.set(JAVA_LONG, at + STREAM, stream);
        scratch.set(JAVA_LONG, at + ATTRIBUTES, scratch.address() + first);
        scratch.set(JAVA_INT, at + ATTRIBUTE_COUNT, (int) ((next - first) / ATTRIBUTE.byteSize()));
        return scratch.address() + at;
    }

    private static void write(MemorySegment scratch, long at, Dim3 size) {
        scratch.set(JAVA_INT, at, size.x());
        scratch.set(JAVA_INT, at + Integer.BYTES, size.y());
        scratch.set(JAVA_INT, at + 2 * Integer.BYTES, size.z());
    }
}
