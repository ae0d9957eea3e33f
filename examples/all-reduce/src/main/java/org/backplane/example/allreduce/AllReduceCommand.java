package org.backplane.example.allreduce;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.Reduction;
import org.backplane.collective.RootInfo;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code collective:all-reduce}. It names no vendor, and runs on NVIDIA cards, Ascend cards or the host. */
@Component
public final class AllReduceCommand implements Command {
    private static final int RANKS_ON_HOST = 4;
    private static final int COUNT = 4;
    private static final Duration DEADLINE = Duration.ofMinutes(1);

    private record Report(String backend, List<String> devices, List<List<Float>> results) {}

    private final Accelerator accelerator;
    private final Collectives collectives;

    @Activate
    public AllReduceCommand(@Reference Accelerator accelerator, @Reference Collectives collectives) {
        this.accelerator = accelerator;
        this.collectives = collectives;
    }

    @Override
    public Usage usage() {
        return Usage.of("collective:all-reduce", "Example: sum a vector over all devices");
    }

    @Override
    public Result run(Arguments arguments) throws Exception {
        // A card takes one rank. The host is one device, which any number can share.
        Device first = accelerator.device(0);
        List<Device> devices =
                first.backend().equals("host") ? Collections.nCopies(RANKS_ON_HOST, first) : accelerator.devices();
        RootInfo root = collectives.newRootInfo(first);

        List<Callable<List<Float>>> ranks = IntStream.range(0, devices.size())
                .<Callable<List<Float>>>mapToObj(rank -> () -> runRank(root, rank, devices))
                .toList();
        List<List<Float>> results = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<List<Float>> result : threads.invokeAll(ranks)) {
                results.add(result.get());
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }

        String text = IntStream.range(0, devices.size())
                .mapToObj(rank ->
                        "rank %d on %s (%s): %s".formatted(rank, devices.get(rank), root.backend(), results.get(rank)))
                .collect(Collectors.joining("\n"));
        return new Result(
                new Report(
                        root.backend(), devices.stream().map(Device::toString).toList(), results),
                text);
    }

    /** Rank r adds (r + 1) times [1, 2, 3, 4]. */
    private List<Float> runRank(RootInfo root, int rank, List<Device> devices) {
        float[] values = new float[COUNT];
        for (int i = 0; i < COUNT; i++) {
            values[i] = (rank + 1f) * (i + 1);
        }
        MemorySegment data = MemorySegment.ofArray(values);
        Device device = devices.get(rank);
        try (Stream stream = device.newStream();
                Buffer buffer = device.allocate(data.byteSize());
                Communicator communicator = collectives.join(root, rank, devices.size(), device, DEADLINE)) {
            stream.copy(data, buffer);
            TensorView vector = TensorView.of(buffer, ElementType.FLOAT32, COUNT);
            communicator.allReduce(vector, vector, Reduction.SUM, stream);
            stream.copy(buffer, data);
        }
        return IntStream.range(0, COUNT).mapToObj(i -> values[i]).toList();
    }
}
