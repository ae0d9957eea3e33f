package org.backplane.benchmarks.scale;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.backplane.benchmarks.Adders;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.testkit.Container;

/** Shares 50,000 fills and waits on {@code host} among 4 virtual threads and among 1,000, each with a stream of its own. */
public final class ManyStreams {
    private static final int FILLS = 50_000;
    private static final int FEW = 4;
    private static final int MANY = 1000;
    private static final int WARM_ROUNDS = 10;
    private static final int ROUNDS = 11;

    /** A fill of the first size goes to the backend's threads, and the caller does one of the second itself. */
    private static final List<Integer> SIZES = List.of(64 << 10, 4 << 10);

    private ManyStreams() {}

    public static void main(String[] arguments) throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        try (Container container =
                new Container(Adders.RUN.resolve("streams-framework"), Map.of(), Accelerator.class)) {
            container.built("backplane-device-api");
            container.built("backplane-device-host");
            Device device = container.service(Accelerator.class).device(0);
            for (int bytes : SIZES) {
                long started = threads.getTotalStartedThreadCount();
                double[] few = new double[ROUNDS];
                double[] many = new double[ROUNDS];
                double[] control = new double[ROUNDS];
                for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
                    few[Math.max(0, round)] = milliseconds(device, FEW, FEW, bytes);
                    many[Math.max(0, round)] = milliseconds(device, MANY, MANY, bytes);
                    control[Math.max(0, round)] = milliseconds(device, FEW, MANY, bytes);
                }
                System.out.printf(
                        "%d KiB: %.1f ms from %d threads, %.1f ms from %d: %.2f x (at most 1.5), %d platform threads started%n",
                        bytes >> 10,
                        median(few),
                        FEW,
                        median(many),
                        MANY,
                        median(many) / median(few),
                        threads.getTotalStartedThreadCount() - started);
                System.out.printf(
                        "  %.1f ms from %d threads on the same %d buffers, which leave the processor's caches too: %.2f x%n",
                        median(control), FEW, MANY, median(many) / median(control));
            }
        }
    }

    /** Threads and streams are made within the time, and the buffers before it. */
    private static double milliseconds(Device device, int callers, int count, int bytes) throws Exception {
        List<Buffer> buffers = new ArrayList<>();
        while (buffers.size() < count) {
            buffers.add(device.allocate(bytes));
        }
        long start = System.nanoTime();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<?>> work = new ArrayList<>();
            for (int first = 0; first < count; first += count / callers) {
                List<Buffer> own = buffers.subList(first, first + count / callers);
                work.add(threads.submit(() -> fill(device, own, FILLS / callers)));
            }
            for (Future<?> each : work) {
                each.get();
            }
        }
        long nanos = System.nanoTime() - start;
        buffers.forEach(Buffer::close);
        return nanos / 1e6;
    }

    private static void fill(Device device, List<Buffer> buffers, int times) {
        try (Stream stream = device.newStream()) {
            for (int i = 0; i < times; i++) {
                stream.fill(buffers.get(i % buffers.size()), (byte) i);
                stream.synchronize();
            }
        }
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }
}
