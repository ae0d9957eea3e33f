package org.backplane.nvidia.cudnn;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.PlanOption;
import org.backplane.spi.Hold;

/**
 * Finds an engine for one operation graph. A configuration that the heuristics suggest may still fail to become a plan,
 * and with options none of theirs may fit. So it tries the heuristics' choices, then the fallback list, then every engine.
 */
final class Planner {
    private final DescriptorScope scope;
    private final CudnnHandle handle;
    private final EngineFilter filter;
    private final Rejections rejections = new Rejections();

    Planner(DescriptorScope scope, CudnnHandle handle, EngineFilter filter) {
        this.scope = scope;
        this.handle = handle;
        this.filter = filter;
    }

    Descriptor plan(List<Descriptor> operations, List<Finding> missingLibraries) {
        Descriptor graph = scope.make(DescriptorType.OPERATIONGRAPH, it -> {
            it.setAll(Attributes.OPERATIONGRAPH_OPS, operations);
            it.set(Attributes.OPERATIONGRAPH_HANDLE, handle);
        });
        return fromHeuristics(graph, CudnnBinding.CUDNN_HEUR_MODE_A)
                .or(() -> fromHeuristics(graph, CudnnBinding.CUDNN_HEUR_MODE_FALLBACK))
                .or(() -> fromAnyEngine(graph))
                .orElseThrow(() -> failure(missingLibraries));
    }

    private Optional<Descriptor> fromHeuristics(Descriptor graph, int mode) {
        return attempt(OptionalLong.empty(), () -> {
            Descriptor heuristics = scope.make(DescriptorType.ENGINEHEUR, it -> {
                it.set(Attributes.ENGINEHEUR_OPERATION_GRAPH, graph);
                it.set(Attributes.ENGINEHEUR_MODE, mode);
            });
            List<Descriptor> configurations = scope.adopt(heuristics.getAll(Attributes.ENGINEHEUR_RESULTS));
            try (Hold<CheckedDescriptor> hold = Hold.on(heuristics, CheckedDescriptor.class)) {
                rejections.addFromHeuristics(hold.get().rejections());
            }
            for (Descriptor configuration : configurations) {
                Optional<Descriptor> plan = attempt(OptionalLong.empty(), () -> asSuggested(configuration));
                if (plan.isPresent()) {
                    return plan;
                }
            }
            return Optional.empty();
        });
    }

    private Optional<Descriptor> asSuggested(Descriptor configuration) {
        try (Descriptor engine = configuration.get(Attributes.ENGINECFG_ENGINE)) {
            long index = engine.get(Attributes.ENGINE_GLOBAL_INDEX);
            return attempt(
                    OptionalLong.of(index),
                    () -> fits(index, engine) ? Optional.of(planWith(configuration)) : Optional.empty());
        }
    }

    private Optional<Descriptor> fromAnyEngine(Descriptor graph) {
        return LongStream.range(0, graph.get(Attributes.OPERATIONGRAPH_ENGINE_GLOBAL_COUNT))
                .mapToObj(index -> attempt(OptionalLong.of(index), () -> withDefaultKnobs(graph, index)))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private Optional<Descriptor> withDefaultKnobs(Descriptor graph, long index) {
        Descriptor engine = scope.make(DescriptorType.ENGINE, it -> {
            it.set(Attributes.ENGINE_OPERATION_GRAPH, graph);
            it.set(Attributes.ENGINE_GLOBAL_INDEX, index);
        });
        return fits(index, engine)
                ? Optional.of(planWith(
                        scope.make(DescriptorType.ENGINECFG, it -> it.set(Attributes.ENGINECFG_ENGINE, engine))))
                : Optional.empty();
    }

    private Descriptor planWith(Descriptor configuration) {
        return scope.make(DescriptorType.EXECUTION_PLAN, it -> {
            it.set(Attributes.EXECUTION_PLAN_ENGINE_CONFIG, configuration);
            it.set(Attributes.EXECUTION_PLAN_HANDLE, handle);
        });
    }

    private boolean fits(long index, Descriptor engine) {
        Optional<String> objection = filter.objection(engine);
        objection.ifPresent(reason -> rejections.add(index, reason));
        return objection.isEmpty();
    }

    private Optional<Descriptor> attempt(OptionalLong engine, Supplier<Optional<Descriptor>> step) {
        try {
            return step.get();
        } catch (NativeCallException e) {
            rejections.add(engine, e);
            return Optional.empty();
        }
    }

    private NativeCallException failure(List<Finding> missingLibraries) {
        boolean needsExactProduct =
                filter.hasProduct() && filter.hasFloats() && filter.options().contains(PlanOption.NO_TENSOR_CORES);
        StringBuilder text = new StringBuilder("no engine can run these operations on " + handle.device() + ": ")
                .append(
                        needsExactProduct
                                ? "cuDNN multiplies FLOAT in TF32, so plan a MatrixProduct whose left side, and in two batches"
                                        + " also its right side, is row-major with no gaps, or use DOUBLE"
                                : "try another type or layout, such as HALF with channels last and sizes that are multiples of 8");
        rejections.lines().forEach(line -> text.append("\n  ").append(line));
        text.append("\n  cuDNN prints the cause of each NOT_SUPPORTED if the JVM starts with CUDNN_LOGLEVEL_DBG=2");
        missingLibraries.forEach(finding -> text.append("\n  ").append(finding));
        return new NativeCallException(
                "cudnnBackendFinalize", CudnnBinding.CUDNN_STATUS_NOT_SUPPORTED, text.toString());
    }
}
