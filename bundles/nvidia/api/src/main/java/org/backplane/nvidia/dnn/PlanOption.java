package org.backplane.nvidia.dnn;

/** Narrows the engines that a plan may use. */
public enum PlanOption {
    /** Those that can {@link CudnnHandle#populate} a CUDA graph, which needs cuDNN 9.5. Capturing a stream works with all. */
    CUDA_GRAPH,
    /** Those that give the same bits on every run. */
    DETERMINISTIC,
    /** Those without tensor cores, so that no {@code float} is rounded to TF32. */
    NO_TENSOR_CORES
}
