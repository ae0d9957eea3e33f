package org.backplane.nvidia.cudnn;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.backplane.api.BackendRetiredException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.Addresses;
import org.backplane.device.spi.Holds;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.GraphNode;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.FilterDescriptor;
import org.backplane.nvidia.dnn.VariantPack;
import org.backplane.spi.Hold;

/**
 * A handle and a stream of its own. Each call that queues no work sets the handle to that stream, so it never uses
 * one that a caller has closed. The stream also shows whether the device's context is still the handle's.
 */
final class CheckedHandle implements CudnnHandle {
    /** One of the two functions that put a plan into a graph. */
    private interface GraphCall {
        int call(long handle, long plan, long pack, long graph);
    }

    /** What a plan has put into a graph. The graph keeps the plan, so no other can get its address. */
    private record Population(long plan, Set<GraphNode> nodes) {
        Population(long plan, Graph graph) {
            this(plan, Set.copyOf(graph.nodes()));
        }
    }

    private final CudnnCalls calls;
    private final CudnnBinding cudnn;
    private final Device device;
    private final Stream own;
    private final long handle;
    private final ReentrantLock turn = new ReentrantLock();
    private final Map<Graph, Population> populated = Collections.synchronizedMap(new WeakHashMap<>());

    private CheckedHandle(CudnnCalls calls, Device device, Stream own, long handle) {
        this.calls = calls;
        this.cudnn = calls.binding();
        this.device = device;
        this.own = own;
        this.handle = handle;
    }

    static CheckedHandle create(CudnnCalls calls, Device device) {
        if (!device.backend().equals(Cuda.BACKEND)) {
            throw new IllegalArgumentException("cuDNN cannot run on " + device + ": take a device from Cuda.devices()");
        }
        calls.dependencies().requireForPlans("cudnnCreate");
        Stream own = device.newStream();
        try (Submission idle = Submission.on(own, device)) {
            return new CheckedHandle(
                    calls, device, own, idle.call(() -> calls.result("cudnnCreate", calls.binding()::cudnnCreate)));
        } catch (RuntimeException e) {
            own.close();
            throw e;
        }
    }

    @Override
    public Device device() {
        return device;
    }

    /** Runs work that queues nothing for the caller, with the device current and no other call under way. */
    <T> T call(Supplier<T> work) {
        try (Submission idle = Submission.on(own, device)) {
            return inTurn(idle, work);
        }
    }

    void run(Runnable work) {
        call(() -> {
            work.run();
            return true;
        });
    }

    private void queue(Submission submission, Runnable work) {
        try (Submission _ = Submission.on(own, device)) {
            inTurn(submission, () -> {
                work.run();
                return true;
            });
        }
    }

    private <T> T inTurn(Submission submission, Supplier<T> work) {
        return submission.call(() -> {
            turn.lock();
            try {
                calls.check("cudnnSetStream", cudnn.cudnnSetStream(handle, submission.stream()));
                return work.get();
            } finally {
                turn.unlock();
            }
        });
    }

    /** Destroys something that lives on the device, unless the context that it was made in may be gone. */
    void release(Runnable destroy) {
        try {
            run(destroy);
        } catch (BackendRetiredException cudaHasLeft) {
            // Its host memory is lost, which is better than a call into a destroyed context.
        }
    }

    @Override
    public void execute(Stream stream, Descriptor plan, VariantPack pack) {
        try (Submission work = Submission.on(stream, device)) {
            CheckedDescriptor checked = work.use(plan, CheckedDescriptor.class);
            long address = checked.planFor(this);
            try (RawDescriptor buffers = VariantPacks.create(calls, checked, pack, work::address)) {
                queue(
                        work,
                        () -> calls.check(
                                "cudnnBackendExecute", cudnn.cudnnBackendExecute(handle, address, buffers.address())));
            }
        }
    }

    @Override
    public void populate(Graph graph, Descriptor plan, VariantPack pack) {
        calls.requireCudaGraphs("cudnnBackendPopulateCudaGraph");
        if (!graph.nodes().isEmpty()) {
            throw new IllegalArgumentException(
                    "cuDNN populates only an empty graph: use a new one, and add that as a child");
        }
        edit("cudnnBackendPopulateCudaGraph", cudnn::cudnnBackendPopulateCudaGraph, graph, plan, pack);
    }

    @Override
    public void update(Graph graph, Descriptor plan, VariantPack pack) {
        calls.requireCudaGraphs("cudnnBackendUpdateCudaGraph");
        if (graph.nodes().isEmpty()) {
            throw new IllegalArgumentException("the graph is empty: populate it first");
        }
        // cuDNN writes into the nodes that it expects, and does not promise to notice others.
        try (Hold<CheckedDescriptor> hold = Hold.on(plan, CheckedDescriptor.class)) {
            if (!new Population(hold.get().planFor(this), graph).equals(populated.get(graph))) {
                throw new IllegalArgumentException(
                        "the graph is not one that this plan populated, or has other nodes by now: populate a new one");
            }
        }
        edit("cudnnBackendUpdateCudaGraph", cudnn::cudnnBackendUpdateCudaGraph, graph, plan, pack);
    }

    private void edit(String function, GraphCall call, Graph graph, Descriptor plan, VariantPack pack) {
        if (!graph.device().equals(device)) {
            throw new IllegalArgumentException("the graph belongs to %s, and cannot be used on %s: make one on %2$s"
                    .formatted(graph.device(), device));
        }
        try (Hold<CheckedDescriptor> hold = Hold.on(plan, CheckedDescriptor.class);
                Holds used = new Holds()) {
            long address = hold.get().planFor(this);
            List<AutoCloseable> uses = new ArrayList<>(pack.tensors().values());
            pack.workspace().ifPresent(uses::add);
            uses.add(plan);
            try (RawDescriptor buffers = VariantPacks.create(
                    calls, hold.get(), pack, (buffer, bytes) -> Addresses.of(buffer, bytes, device, used))) {
                graph.unsafeEdit(
                        uses,
                        target -> run(
                                () -> calls.check(function, call.call(handle, address, buffers.address(), target))));
            }
            populated.put(graph, new Population(address, graph));
        }
    }

    @Override
    public void reorderFilter(Stream stream, FilterDescriptor descriptor, Buffer filter, Buffer reordered) {
        reorder(stream, descriptor, filter, reordered, List.of());
    }

    @Override
    public void reorderFilterAndBias(
            Stream stream,
            FilterDescriptor descriptor,
            Buffer filter,
            Buffer reordered,
            Buffer bias,
            Buffer reorderedBias) {
        reorder(stream, descriptor, filter, reordered, List.of(bias, reorderedBias));
    }

    private void reorder(
            Stream stream, FilterDescriptor descriptor, Buffer filter, Buffer reordered, List<Buffer> biases) {
        calls.dependencies().require(LazyDependencies.CNN, "cudnnReorderFilterAndBias");
        try (Hold<CheckedFilter> hold = Hold.on(descriptor, CheckedFilter.class);
                Submission work = Submission.on(stream, device)) {
            CheckedFilter shape = hold.get();
            shape.requireReorderable();
            long[] data = apart(work, List.of(filter, reordered), shape.byteSize());
            long[] bias = biases.isEmpty()
                    ? new long[2]
                    : apart(work, biases, (long) shape.dimensions().getFirst() * Float.BYTES);
            queue(
                    work,
                    () -> calls.check(
                            "cudnnReorderFilterAndBias",
                            cudnn.cudnnReorderFilterAndBias(
                                    handle,
                                    shape.address(),
                                    CudnnBinding.CUDNN_DEFAULT_REORDER,
                                    data[0],
                                    data[1],
                                    biases.isEmpty() ? 0 : 1,
                                    bias[0],
                                    bias[1])));
        }
    }

    private static long[] apart(Submission work, List<Buffer> pair, long bytes) {
        long[] addresses = pair.stream()
                .mapToLong(buffer ->
                        VariantPacks.address("a filter or bias", buffer, bytes, VariantPacks.ALIGNMENT, work::address))
                .toArray();
        Addresses.requireApart(addresses[0], addresses[1], bytes);
        return addresses;
    }

    @Override
    public long unsafeStream() {
        turn.lock();
        try {
            return calls.result("cudnnGetStream", stream -> cudnn.cudnnGetStream(handle, stream));
        } finally {
            turn.unlock();
        }
    }

    @Override
    public long unsafeHandle() {
        return handle;
    }

    @Override
    public void close() {
        try (own) {
            release(() -> calls.check("cudnnDestroy", cudnn.cudnnDestroy(handle)));
        }
    }
}
