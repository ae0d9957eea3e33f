package org.backplane.nvidia.cudart;

import org.backplane.binding.Length;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Symbol;

/** {@code cudaGetDeviceProperties}. CUDA 13 dropped fields from the middle of its struct, so each version has its own. */
@SuppressWarnings("ArrayRecordComponent") // They mirror C, and are never compared.
interface DevicePropertiesBinding {
    /** The fields that both have. */
    interface Fields {
        String name();

        byte[] uuid();

        long totalGlobalMem();

        long sharedMemPerBlock();

        int regsPerBlock();

        int warpSize();

        int maxThreadsPerBlock();

        int[] maxThreadsDim();

        int[] maxGridSize();

        long totalConstMem();

        int major();

        int minor();

        int multiProcessorCount();

        int l2CacheSize();

        long sharedMemPerBlockOptin();
    }

    @Struct
    record Properties12(
            @Length(256) String name,
            @Length(16) byte[] uuid,
            @Length(16) byte[] skippedLuid,
            long totalGlobalMem,
            long sharedMemPerBlock,
            int regsPerBlock,
            int warpSize,
            long memPitch,
            int maxThreadsPerBlock,
            @Length(3) int[] maxThreadsDim,
            @Length(3) int[] maxGridSize,
            int clockRate,
            long totalConstMem,
            int major,
            int minor,
            @Length(20) byte[] skippedAlignments,
            int multiProcessorCount,
            @Length(224) byte[] skippedTextures,
            int l2CacheSize,
            @Length(76) byte[] skippedAbilities,
            long sharedMemPerBlockOptin,
            @Length(328) byte[] skippedRest)
            implements Fields {}

    @Struct
    record Properties13(
            @Length(256) String name,
            @Length(16) byte[] uuid,
            @Length(16) byte[] skippedLuid,
            long totalGlobalMem,
            long sharedMemPerBlock,
            int regsPerBlock,
            int warpSize,
            long memPitch,
            int maxThreadsPerBlock,
            @Length(3) int[] maxThreadsDim,
            @Length(3) int[] maxGridSize,
            long totalConstMem,
            int major,
            int minor,
            @Length(16) byte[] skippedAlignments,
            int multiProcessorCount,
            @Length(208) byte[] skippedTextures,
            int l2CacheSize,
            @Length(72) byte[] skippedAbilities,
            long sharedMemPerBlockOptin,
            @Length(328) byte[] skippedRest)
            implements Fields {}

    /** CUDA 12 exports the plain name too, for the struct of CUDA 11. */
    @Symbol(value = "cudaGetDeviceProperties_v2", before = "13")
    int deviceProperties12(@Out Properties12[] properties, int device);

    @Symbol(value = "cudaGetDeviceProperties", since = "13")
    int deviceProperties13(@Out Properties13[] properties, int device);
}
