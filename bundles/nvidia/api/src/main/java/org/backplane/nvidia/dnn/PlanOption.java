package org.backplane.nvidia.dnn;

/** Narrows the engines that a plan may use. */
public enum PlanOption {
    /** Those that can {@link CudnnHandle#populate} a CUDA graph, which needs cuDNN 9.5. Capturing a stream works with all. */
    CUDA_GRAPH,
    /** Those that give the same bits on every run. */
    DETERMINISTIC,
    /**
     * Those that compute {@code FLOAT} in full precision: none that says it uses tensor cores or a narrower sum, and for
     * {@code FLOAT} none that calls cuBLASLt, which cuDNN asks for TF32.
     */
    NO_TENSOR_CORES
}
