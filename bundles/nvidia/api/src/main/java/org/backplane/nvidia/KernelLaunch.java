package org.backplane.nvidia;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.backplane.api.AlsoCarries;
import org.backplane.device.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The shape and the arguments of a launch. It is immutable, so keep one for launches that repeat.
 *
 * @param sharedMemory the dynamic shared memory of each block, in bytes
 * @param arguments each a {@link Buffer} for a pointer; a {@link TensorMap}; a {@code Boolean}, {@code Byte}, {@code Short},
 *     {@code Integer}, {@code Long}, {@code Float} or {@code Double}; or a struct's bytes as a {@code byte[]} or
 *     {@link MemorySegment}, which are copied into a read-only segment. {@code 0L} is a null pointer.
 * @param cluster the blocks of each thread block cluster, which needs {@code sm_90} or newer
 * @param cooperative whether all blocks run at once, so that the grid can synchronize. See
 *     {@link CudaFunction#residentBlocks}.
 */
@AlsoCarries(TensorMap.class)
public record KernelLaunch(
        Dim3 grid, Dim3 block, int sharedMemory, List<Object> arguments, Optional<Dim3> cluster, boolean cooperative) {
    /** The most that any device takes, for all parameters together. */
    private static final int LARGEST_STRUCT = 32_764;

    /**
     * Throws {@link IllegalArgumentException} for negative shared memory, an argument of another type, or a grid that is
     * not made of whole clusters.
     */
    public KernelLaunch {
        requireNonNull(grid, "grid");
        requireNonNull(block, "block");
        if (sharedMemory < 0) {
            throw new IllegalArgumentException("shared memory cannot be " + sharedMemory + " bytes: pass 0 or more");
        }
        if (cluster.filter(size -> grid.x() % size.x() != 0 || grid.y() % size.y() != 0 || grid.z() % size.z() != 0)
                .isPresent()) {
            throw new IllegalArgumentException(
                    "the grid %s is not made of whole clusters of %s: round it up".formatted(grid, cluster.get()));
        }
        Object[] kept = arguments.toArray();
        Arrays.setAll(kept, index -> keep(kept[index], index));
        arguments = List.of(kept);
    }

    /** Makes a launch that has no clusters and is not cooperative. */
    public KernelLaunch(Dim3 grid, Dim3 block, int sharedMemory, List<Object> arguments) {
        this(grid, block, sharedMemory, arguments, Optional.empty(), false);
    }

    /** Returns a launch in one dimension, with no arguments yet. */
    public static KernelLaunch of(int blocks, int threads) {
        return of(new Dim3(blocks, 1, 1), new Dim3(threads, 1, 1));
    }

    public static KernelLaunch of(Dim3 grid, Dim3 block) {
        return new KernelLaunch(grid, block, 0, List.of());
    }

    public KernelLaunch withSharedMemory(int bytes) {
        return new KernelLaunch(grid, block, bytes, arguments, cluster, cooperative);
    }

    /** Groups the blocks into clusters of this size. */
    public KernelLaunch withCluster(Dim3 size) {
        return new KernelLaunch(grid, block, sharedMemory, arguments, Optional.of(size), cooperative);
    }

    public KernelLaunch asCooperative() {
        return new KernelLaunch(grid, block, sharedMemory, arguments, cluster, true);
    }

    /** Replaces the arguments. */
    public KernelLaunch withArguments(Object... values) {
        return new KernelLaunch(grid, block, sharedMemory, Arrays.asList(values), cluster, cooperative);
    }

    private static Object keep(@Nullable Object argument, int index) {
        return switch (argument) {
            case Buffer _, TensorMap _, Boolean _, Byte _, Short _, Integer _, Long _, Float _, Double _ ->
                requireNonNull(argument);
            case byte[] struct -> keep(MemorySegment.ofArray(struct), index);
            case MemorySegment struct
            when struct.byteSize() <= LARGEST_STRUCT ->
                MemorySegment.ofArray(struct.toArray(JAVA_BYTE)).asReadOnly();
            case null, default ->
                throw new IllegalArgumentException(
                        "argument %d is %s, which no kernel takes: pass a Buffer, a TensorMap, a number, a Boolean, or a struct of up to %d bytes"
                                .formatted(
                                        index,
                                        argument == null
                                                ? "null"
                                                : "a " + argument.getClass().getSimpleName(),
                                        LARGEST_STRUCT));
        };
    }
}
