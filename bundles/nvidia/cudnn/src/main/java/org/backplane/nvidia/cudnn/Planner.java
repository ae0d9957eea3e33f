package org.backplane.nvidia.cudnn;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.PlanOption;

/**
 * Finds an engine for one operation graph. A configuration that the heuristics suggest may still fail to become a plan,
 * and with options none of theirs may fit. So it tries the heuristics' choices, then the fallback list, then every engine.
 */
final class Planner {
    private static final int MOST_REASONS = 8;

    private final Drafts drafts;
    private final CudnnHandle handle;
    private final Set<PlanOption> options;
    private final Set<String> reasons = new LinkedHashSet<>();

    Planner(Drafts drafts, CudnnHandle handle, Set<PlanOption> options) {
        this.drafts = drafts;
        this.handle = handle;
        this.options = options;
    }

    Descriptor plan(List<Descriptor> operations, List<Finding> missingLibraries) {
        Descriptor graph = drafts.make(DescriptorType.OPERATIONGRAPH, it -> {
            it.setAll(Attributes.OPERATIONGRAPH_OPS, operations);
            it.set(Attributes.OPERATIONGRAPH_HANDLE, handle);
        });
        return fromHeuristics(graph, CudnnBinding.CUDNN_HEUR_MODE_A)
                .or(() -> fromHeuristics(graph, CudnnBinding.CUDNN_HEUR_MODE_FALLBACK))
                .or(() -> fromAnyEngine(graph))
                .orElseThrow(() -> failure(missingLibraries));
    }

    private Optional<Descriptor> fromHeuristics(Descriptor graph, int mode) {
        return attempt(() -> {
            Descriptor heuristics = drafts.make(DescriptorType.ENGINEHEUR, it -> {
                it.set(Attributes.ENGINEHEUR_OPERATION_GRAPH, graph);
                it.set(Attributes.ENGINEHEUR_MODE, mode);
            });
            for (Descriptor configuration : drafts.adopt(heuristics.getAll(Attributes.ENGINEHEUR_RESULTS))) {
                Optional<Descriptor> plan = attempt(() -> {
                    try (Descriptor engine = configuration.get(Attributes.ENGINECFG_ENGINE)) {
                        return fits(engine) ? Optional.of(planWith(configuration)) : Optional.empty();
                    }
                });
                if (plan.isPresent()) {
                    return plan;
                }
            }
            return Optional.empty();
        });
    }

    private Optional<Descriptor> fromAnyEngine(Descriptor graph) {
        return LongStream.range(0, graph.get(Attributes.OPERATIONGRAPH_ENGINE_GLOBAL_COUNT))
                .mapToObj(index -> attempt(() -> withDefaultKnobs(graph, index)))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private Optional<Descriptor> withDefaultKnobs(Descriptor graph, long index) {
        Descriptor engine = drafts.make(DescriptorType.ENGINE, it -> {
            it.set(Attributes.ENGINE_OPERATION_GRAPH, graph);
            it.set(Attributes.ENGINE_GLOBAL_INDEX, index);
        });
        return fits(engine)
                ? Optional.of(planWith(
                        drafts.make(DescriptorType.ENGINECFG, it -> it.set(Attributes.ENGINECFG_ENGINE, engine))))
                : Optional.empty();
    }

    private Descriptor planWith(Descriptor configuration) {
        return drafts.make(DescriptorType.EXECUTION_PLAN, it -> {
            it.set(Attributes.EXECUTION_PLAN_ENGINE_CONFIG, configuration);
            it.set(Attributes.EXECUTION_PLAN_HANDLE, handle);
        });
    }

    private boolean fits(Descriptor engine) {
        List<Integer> numerical = engine.getAll(Attributes.ENGINE_NUMERICAL_NOTE);
        if (numerical.contains(CudnnBinding.CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS)) {
            reasons.add("an engine would convert the operands to a narrower type");
            return false;
        }
        for (PlanOption option : options) {
            boolean met = switch (option) {
                case CUDA_GRAPH ->
                    engine.getAll(Attributes.ENGINE_BEHAVIOR_NOTE)
                            .contains(CudnnBinding.CUDNN_BEHAVIOR_NOTE_SUPPORTS_CUDA_GRAPH_NATIVE_API);
                case DETERMINISTIC -> !numerical.contains(CudnnBinding.CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC);
                case NO_TENSOR_CORES -> !numerical.contains(CudnnBinding.CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
            };
            if (!met) {
                reasons.add("an engine does not meet the option " + option);
                return false;
            }
        }
        return true;
    }

    private Optional<Descriptor> attempt(Supplier<Optional<Descriptor>> step) {
        try {
            return step.get();
        } catch (NativeCallException e) {
            reasons.add(String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    private NativeCallException failure(List<Finding> missingLibraries) {
        StringBuilder text = new StringBuilder("no engine can run these operations on " + handle.device()
                + ": try another type or layout, such as HALF with channels last and sizes that are multiples of 8");
        reasons.stream()
                .limit(MOST_REASONS)
                .forEach(reason -> text.append("\n  ").append(reason));
        missingLibraries.forEach(finding -> text.append("\n  ").append(finding));
        return new NativeCallException(
                "cudnnBackendFinalize", CudnnBinding.CUDNN_STATUS_NOT_SUPPORTED, text.toString());
    }
}
