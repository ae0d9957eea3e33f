package org.backplane.nvidia.cudnn;

import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Convolution;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.CudnnVersion;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.FilterDescriptor;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.Operation;
import org.backplane.nvidia.dnn.PlanOption;
import org.backplane.nvidia.dnn.VariantPack;
import org.backplane.spi.Owner;

/** The contract over the binding. */
record CheckedCudnn(CudnnCalls calls, LibraryVersion cudaVersion, Owner generation) implements Cudnn {
    /** With these, cuDNN may call cuBLASLt or NVRTC. */
    private static final Set<DescriptorType> PLANNING = EnumSet.of(
            DescriptorType.ENGINEHEUR, DescriptorType.ENGINE, DescriptorType.ENGINECFG, DescriptorType.EXECUTION_PLAN);

    @Override
    public CudnnVersion version() {
        return calls.version();
    }

    @Override
    public CudnnVersion bindingVersion() {
        return new CudnnVersion(CudnnBinding.CUDNN_VERSION);
    }

    @Override
    public List<Finding> missingLibraries() {
        return calls.dependencies().missing();
    }

    @Override
    public boolean supports(DescriptorType type) {
        return version().isAtLeast(type.minimumVersion())
                && (!PLANNING.contains(type) || calls.dependencies().allowPlans());
    }

    @Override
    public boolean supportsCudaGraphs() {
        return calls.binding().hasCudaGraphs();
    }

    @Override
    public String errorString(int status) {
        return calls.binding().cudnnGetErrorString(status);
    }

    @Override
    public Optional<String> lastError() {
        return calls.lastError();
    }

    @Override
    public Descriptor newDescriptor(DescriptorType type) {
        if (!version().isAtLeast(type.minimumVersion())) {
            throw calls.tooOld("cudnnBackendCreateDescriptor", type, type.minimumVersion());
        }
        if (PLANNING.contains(type)) {
            calls.dependencies().requireForPlans("cudnnBackendCreateDescriptor");
        }
        return generation.own(
                Descriptor.class, _ -> new CheckedDescriptor(RawDescriptor.create(calls, type), generation, null));
    }

    @Override
    public FilterDescriptor newFilter(DataType type, FilterDescriptor.Format format, int... dimensions) {
        if (dimensions.length > CudnnBinding.CUDNN_DIM_MAX) {
            throw new IllegalArgumentException(
                    "a filter has at most " + CudnnBinding.CUDNN_DIM_MAX + " dimensions, and not " + dimensions.length);
        }
        return generation.own(
                FilterDescriptor.class, _ -> CheckedFilter.create(calls, type, format, dimensions.clone()));
    }

    @Override
    public CudnnHandle newHandle(Device device) {
        return generation.own(CudnnHandle.class, _ -> CheckedHandle.create(calls, device));
    }

    @Override
    public Descriptor describe(Operation operation) {
        try (DescriptorScope scope = new DescriptorScope(this)) {
            return scope.keep(Operations.describe(scope, operation));
        }
    }

    @Override
    public Descriptor plan(CudnnHandle handle, Operation operation, PlanOption... options) {
        boolean exact = List.of(options).contains(PlanOption.NO_TENSOR_CORES);
        try (DescriptorScope scope = new DescriptorScope(this)) {
            Descriptor described =
                    exact ? Operations.describeWithoutTf32(scope, operation) : Operations.describe(scope, operation);
            return plan(handle, List.of(described), options);
        }
    }

    @Override
    public Descriptor plan(CudnnHandle handle, List<Descriptor> operations, PlanOption... options) {
        Set<PlanOption> wanted = Set.copyOf(List.of(options));
        if (wanted.contains(PlanOption.CUDA_GRAPH)) {
            calls.requireCudaGraphs("cudnnBackendPopulateCudaGraph");
        }
        try (DescriptorScope scope = new DescriptorScope(this)) {
            return scope.keep(new Planner(scope, handle, EngineFilter.of(wanted, operations))
                    .plan(operations, missingLibraries()));
        }
    }

    @Override
    public void convolve(Stream stream, Convolution convolution, Buffer input, Buffer filter, Buffer result) {
        runOnce(stream, convolution, VariantPack.of(input, filter, result));
    }

    @Override
    public void multiply(Stream stream, MatrixProduct product, Buffer left, Buffer right, Buffer result) {
        runOnce(stream, product, VariantPack.of(left, right, result));
    }

    private void runOnce(Stream stream, Operation operation, VariantPack pack) {
        try (Submission work = Submission.on(stream, Cuda.BACKEND)) {
            if (work.isRecorded()) {
                throw new IllegalStateException(
                        "this call allocates and waits, so it cannot be captured: plan first, and capture execute");
            }
        }
        try (CudnnHandle handle = newHandle(stream.device());
                Descriptor plan = plan(handle, operation);
                Buffer workspace = stream.device().allocate(plan.get(Attributes.EXECUTION_PLAN_WORKSPACE_SIZE))) {
            handle.execute(stream, plan, pack.withWorkspace(workspace));
            stream.synchronize();
        }
    }
}
