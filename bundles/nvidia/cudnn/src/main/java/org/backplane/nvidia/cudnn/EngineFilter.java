package org.backplane.nvidia.cudnn;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.PlanOption;
import org.backplane.spi.Hold;

/**
 * Decides from an engine's notes whether a plan may use it.
 *
 * @param hasFloats whether the operations read or write a tensor of {@code FLOAT}
 * @param hasProduct whether one of them is a matrix product
 */
record EngineFilter(Set<PlanOption> options, boolean hasFloats, boolean hasProduct) {
    static EngineFilter of(Set<PlanOption> options, List<Descriptor> operations) {
        boolean floats = false;
        boolean product = false;
        for (Descriptor operation : operations) {
            try (Hold<CheckedDescriptor> hold = Hold.on(operation, CheckedDescriptor.class)) {
                floats |= hold.get().tensors().stream().anyMatch(tensor -> tensor.type() == DataType.FLOAT);
                product |= operation.type() == DescriptorType.OPERATION_MATMUL;
            }
        }
        return new EngineFilter(options, floats, product);
    }

    /** Returns why the engine must not be used, if so. */
    Optional<String> objection(Descriptor engine) {
        List<Integer> numerical = engine.getAll(Attributes.ENGINE_NUMERICAL_NOTE);
        List<Integer> behaviour = engine.getAll(Attributes.ENGINE_BEHAVIOR_NOTE);
        if (numerical.contains(CudnnBinding.CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS)) {
            return Optional.of("would convert the operands to a narrower type");
        }
        return options.stream()
                .filter(option -> !meets(option, numerical, behaviour))
                .sorted()
                .findFirst()
                .map(option -> "does not meet the option " + option);
    }

    private boolean meets(PlanOption option, List<Integer> numerical, List<Integer> behaviour) {
        return switch (option) {
            case CUDA_GRAPH -> behaviour.contains(CudnnBinding.CUDNN_BEHAVIOR_NOTE_SUPPORTS_CUDA_GRAPH_NATIVE_API);
            case DETERMINISTIC -> !numerical.contains(CudnnBinding.CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC);
            case NO_TENSOR_CORES ->
                !numerical.contains(CudnnBinding.CUDNN_NUMERICAL_NOTE_TENSOR_CORE)
                        && !numerical.contains(CudnnBinding.CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION)
                        && !(hasFloats && mayCallCublas(behaviour));
        };
    }

    /**
     * cuDNN asks cuBLASLt for TF32, and such an engine has no tensor-core note. Before cuDNN 9.15 it has no note at all, so
     * every product's engine counts unless cuDNN compiles it itself.
     */
    private boolean mayCallCublas(List<Integer> behaviour) {
        return behaviour.contains(CudnnBinding.CUDNN_BEHAVIOR_NOTE_CUBLASLT_DEPENDENCY)
                || (hasProduct && !behaviour.contains(CudnnBinding.CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION));
    }
}
