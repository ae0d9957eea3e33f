package org.backplane.nvidia.runtime;

import java.util.UUID;
import org.backplane.nvidia.Dim3;

/**
 * The main fields of {@code cudaDeviceProp}. Sizes are in bytes.
 *
 * @param architecture the compute capability; 90 stands for {@code sm_90}
 * @param sharedMemoryOptIn the shared memory of a block whose kernel asks for more than the default
 */
public record RuntimeDeviceProperties(
        String name,
        UUID uuid,
        int architecture,
        int multiprocessors,
        int warpSize,
        int maxThreadsPerBlock,
        Dim3 maxBlock,
        Dim3 maxGrid,
        int registersPerBlock,
        long globalMemory,
        long constantMemory,
        long sharedMemoryPerBlock,
        long sharedMemoryOptIn,
        long l2Cache) {}
