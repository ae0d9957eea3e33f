package org.backplane.example.kernelreduce;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.Reduction;
import org.backplane.collective.RootInfo;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.embedded.Backplane;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;

/** Each rank scales a vector with the kernel of {@code examples/kernel}, and the ranks sum the results. */
public final class KernelAllReduce {
    private static final int RANKS = 3;
    private static final Duration DEADLINE = Duration.ofMinutes(1);

    interface Kernels {
        void scale(Stream stream, TensorView x, TensorView y);
    }

    private final Device device;
    private final Collectives collectives;
    private final Kernels kernels;

    private KernelAllReduce(Backplane backplane, KernelModule module) {
        this.device = backplane.get(Accelerator.class).device(0);
        this.collectives = backplane.get(Collectives.class);
        this.kernels = module.bind(Kernels.class);
    }

    public static void main(String[] arguments) {
        if (arguments.length != 1) {
            System.err.println("usage: java -jar kernel-all-reduce.jar LIBSCALE_SO");
            System.exit(2);
        }
        run(Path.of(arguments[0])).forEach(sum -> System.out.println(Arrays.toString(sum)));
    }

    /** Returns each rank's result. */
    static List<float[]> run(Path library) {
        // This kernel is compiled for the CPU. With one for a GPU, the rest would stay as it is.
        try (Backplane backplane = Backplane.builder()
                        .setting("backplane.prefer", "host, host-collective")
                        .start();
                KernelModule module = backplane.get(Modules.class).open(library)) {
            return new KernelAllReduce(backplane, module).runRanks();
        }
    }

    private List<float[]> runRanks() {
        RootInfo root = collectives.newRootInfo(device);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<CompletableFuture<float[]>> ranks = IntStream.range(0, RANKS)
                    .mapToObj(rank -> CompletableFuture.supplyAsync(() -> runRank(root, rank), threads))
                    .toList();
            return ranks.stream().map(CompletableFuture::join).toList();
        }
    }

    private float[] runRank(RootInfo root, int rank) {
        float[] values = {rank, 1, 10};
        MemorySegment data = MemorySegment.ofArray(values);
        try (Stream stream = device.newStream();
                Buffer buffer = device.allocate(data.byteSize());
                Communicator communicator = collectives.join(root, rank, RANKS, device, DEADLINE)) {
            TensorView x = TensorView.of(buffer, ElementType.FLOAT32, values.length);
            stream.copy(data, buffer);
            kernels.scale(stream, x, x);
            communicator.allReduce(x, x, Reduction.SUM, stream);
            stream.copy(buffer, data);
        }
        return values;
    }
}
