package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.soak.Workload.linger;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import org.assertj.core.data.Offset;
import org.backplane.api.BackendRetiredException;
import org.backplane.ascend.Hccl;
import org.backplane.ascend.HcclResources;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.RootInfo;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.testkit.contract.Rank;
import org.backplane.tests.cudnn.HostTensor;

/** The workloads on devices: the host's, and the stand-ins for CUDA and Ascend. */
record DeviceWork(Installation installation) {
    private static final int BYTES = 4096;
    private static final Program SAXPY = Program.of("""
            extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) y[i] += a * x[i];
            }
            """);

    List<Workload> workloads() {
        Accelerator host = installation.on("host", Accelerator.class);
        Accelerator cuda = installation.on("cuda", Accelerator.class);
        Accelerator ascend = installation.on("ascend", Accelerator.class);
        return List.of(
                new Workload("Accelerator on cuda", Excuse.ofObjects("cuda"), random -> {
                    Device device = installation.service(Accelerator.class).device(0);
                    Excuse.Moved.unless("cuda", device.backend());
                    copy(device, random);
                }),
                new Workload(
                        "Accelerator on ascend",
                        Excuse.ofObjects("ascend"),
                        random -> copy(ascend.device(random.nextInt(2)), random)),
                new Workload("Accelerator on host", Excuse.ofObjects("host"), random -> copy(host.device(0), random)),
                new Workload("Cuda", Excuse.ofObjects("cuda"), this::replayGraph),
                new Workload("CudaRuntime", Excuse.ofCalls("cudart"), this::askRuntime),
                new Workload("Cudnn", Excuse.ofObjects("cuda", "cudnn"), random -> multiply(cuda.device(0), random)),
                new Workload(
                        "KernelManager",
                        Excuse.all(
                                Excuse.ofObjects("cuda"),
                                Excuse.ofCalls("kernels", "nvrtc"),
                                Excuse.ofName("kernels", "no kernel has the label")),
                        random -> launch(cuda.device(0), random)),
                new Workload("KernelManager's disk cache", Excuse.ofCalls("kernels", "nvrtc"), this::build),
                new Workload(
                        "Collectives on nccl",
                        Excuse.ofPartners("nccl", Excuse::lostARank),
                        random -> reduce(installation.service(Collectives.class), cuda.devices(), random)),
                new Workload(
                        "Collectives on host, and HostTasks",
                        Excuse.ofPartners("host-collective", Excuse::lostARank),
                        random -> reduce(
                                installation.on("host-collective", Collectives.class),
                                List.of(host.device(0), host.device(0)),
                                random)),
                new Workload(
                        "Collectives on hccl, and Hccl",
                        Excuse.ofPartners("hccl", Excuse::lostARank),
                        random -> reduce(
                                installation.on("hccl", Collectives.class),
                                ascend.devices().subList(0, 2),
                                random)));
    }

    private static void copy(Device device, Random random) {
        byte[] data = Workload.bytes(random, BYTES);
        try (Stream stream = device.newStream();
                Buffer first = device.allocate(BYTES)) {
            stream.copy(MemorySegment.ofArray(data), first);
            linger(random, 40);
            // These may be of a later generation than the stream.
            try (Buffer second = device.allocate(BYTES);
                    Event done = device.newEvent()) {
                stream.copy(first, second);
                stream.record(done);
                done.synchronize();
                assertThat(read(stream, second)).isEqualTo(data);
            }
        }
    }

    private static byte[] read(Stream stream, Buffer buffer) {
        byte[] data = new byte[(int) buffer.byteSize()];
        stream.copy(buffer, MemorySegment.ofArray(data));
        return data;
    }

    private void replayGraph(Random random) throws InterruptedException {
        Cuda cuda = installation.service(Cuda.class);
        Device device = cuda.device(random.nextInt(2));
        byte value = (byte) random.nextInt();
        try (Stream stream = device.newStream();
                Buffer buffer = device.allocate(BYTES);
                Graph graph = cuda.capture(device, captured -> captured.fill(buffer, value));
                ExecutableGraph executable = graph.instantiate()) {
            linger(random, 40);
            executable.launch(stream);
            assertThat(read(stream, buffer)).containsOnly(value);
        }
    }

    private void askRuntime(Random random) throws InterruptedException {
        CudaRuntime runtime = installation.service(CudaRuntime.class);
        assertThat(runtime.version().major()).isIn(12, 13);
        assertThat(runtime.deviceCount()).isEqualTo(2);
        // The two releases lay this structure out differently.
        assertThat(runtime.deviceProperties(random.nextInt(2)).warpSize()).isEqualTo(32);
    }

    private void multiply(Device device, Random random) throws InterruptedException {
        TensorLayout matrix = TensorLayout.of(org.backplane.nvidia.dnn.DataType.FLOAT, 4, 4);
        MatrixProduct product = new MatrixProduct(matrix, matrix);
        HostTensor left = HostTensor.random(matrix, random);
        HostTensor right = HostTensor.random(matrix, random);
        try (Stream stream = device.newStream();
                Buffer first = left.upload(stream);
                Buffer second = right.upload(stream);
                Buffer result = device.allocate(product.result().byteSize())) {
            linger(random, 40);
            installation.service(Cudnn.class).multiply(stream, product, first, second, result);
            assertThat(HostTensor.download(product.result(), result, stream).values())
                    .containsExactly(HostTensor.compute(product, left, right), Offset.offset(1e-4));
        }
    }

    private void launch(Device device, Random random) throws InterruptedException {
        KernelManager kernels = installation.service(KernelManager.class);
        kernels.compile("saxpy", "saxpy", SAXPY, device);
        float factor = random.nextInt(100);
        float[] values = {1, 2, 3, 4};
        try (Stream stream = device.newStream();
                Buffer x = device.allocate(16);
                Buffer y = device.allocate(16)) {
            stream.copy(MemorySegment.ofArray(values), x);
            stream.fill(y, (byte) 0);
            linger(random, 40);
            kernels.launch("saxpy", stream, KernelLaunch.of(1, 4).withArguments(factor, x, y, 4));
            stream.copy(y, MemorySegment.ofArray(values));
        }
        assertThat(values).containsExactly(factor, 2 * factor, 3 * factor, 4 * factor);
    }

    private void build(Random random) throws InterruptedException {
        int constant = 1_000_000 + random.nextInt(100);
        KernelManager kernels = installation.service(KernelManager.class);
        LibraryWork.assertStores(kernels.build(LibraryWork.storing(constant)).program(), constant);
    }

    /** Joins two ranks, and has each do the same on a thread of its own. */
    private void reduce(Collectives collectives, List<Device> devices, Random random) throws Exception {
        List<Communicator> ranks = new CopyOnWriteArrayList<>();
        try {
            installation.departures.lock();
            try {
                RootInfo root = collectives.newRootInfo(devices.getFirst());
                together(
                        rank -> ranks.add(collectives.join(root, rank, 2, devices.get(rank), Rank.PATIENCE)), () -> {});
            } finally {
                installation.departures.unlock();
            }
            int value = random.nextInt(1_000_000);
            linger(random, 100);
            together(rank -> allReduce(ranks.get(rank), value), () -> ranks.forEach(DeviceWork::abort));
            if (devices.getFirst().backend().equals("ascend")) {
                try (HcclResources resources = installation.service(Hccl.class).resources(ranks.getFirst())) {
                    for (boolean isNew : List.of(true, false)) {
                        HcclResources.Workspace workspace = resources.workspace("soak", BYTES);
                        workspace.buffer().close();
                        assertThat(workspace.created()).isEqualTo(isNew);
                    }
                }
            }
        } finally {
            ranks.forEach(Communicator::close);
        }
    }

    private static void allReduce(Communicator rank, int value) {
        int[] data = {value, rank.rank()};
        try (Stream stream = rank.device().newStream();
                Buffer buffer = rank.device().allocate(2 * Integer.BYTES)) {
            stream.copy(MemorySegment.ofArray(data), buffer);
            rank.allReduce(buffer, buffer, data.length, DataType.INT32, Reduction.SUM, stream);
            stream.copy(buffer, MemorySegment.ofArray(data));
            // The result of an operation that was aborted is undefined, and this is how a program learns of that.
            rank.asyncError().ifPresent(error -> {
                throw error;
            });
        }
        assertThat(data).containsExactly(2 * value, 1);
    }

    private static void abort(Communicator rank) {
        try {
            rank.abort();
        } catch (BackendRetiredException closedAlready) {
            // Its backend aborts it then.
        }
    }

    /** Runs two ranks' work, and throws the first failure. The other rank may be waiting, and is freed then. */
    private static void together(IntConsumer work, Runnable free) throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            CompletionService<Boolean> ranks = new ExecutorCompletionService<>(threads);
            var _ = ranks.submit(() -> work.accept(0), true);
            var _ = ranks.submit(() -> work.accept(1), true);
            try {
                ranks.take().get();
                ranks.take().get();
            } catch (ExecutionException e) {
                free.run();
                throw e.getCause() instanceof Exception cause ? cause : e;
            }
        }
    }
}
