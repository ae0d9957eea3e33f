package org.backplane.benchmarks.gpu;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.command.Result;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;

/**
 * The caller's time for one launch and for one queued copy, with the same stream, arguments and code for every contender.
 *
 * <p>They take turns in batches that fit the driver's queue, and the stream is drained between batches. So the GPU's own
 * pace is not measured, and a busy moment of the host falls on all alike.
 */
final class LaunchBench {
    private static final int BATCH = 200;
    private static final int WARM_ROUNDS = 2000;
    private static final int ROUNDS = 1001;
    private static final int SIZE = 32;

    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    private LaunchBench() {}

    /** The kernel manager, if there is one, must have SAXPY under the label {@code saxpy}. */
    static String run(Cuda cuda, byte[] saxpy, Optional<KernelManager> manager, Path loop) {
        Device device = cuda.device(0);
        try (Stream stream = device.newStream();
                Buffer x = device.allocate(SIZE * 4L);
                Buffer y = device.allocate(SIZE * 4L);
                CudaModule module = cuda.load(device, saxpy)) {
            KernelLaunch launch = KernelLaunch.of(1, SIZE).withArguments(2f, x, y, SIZE);
            CudaFunction function = module.function("saxpy");
            RawCalls raw = new RawCalls(
                    function.unsafeHandle(), stream.unsafeHandle(), x.unsafeAddress(), y.unsafeAddress(), SIZE, BATCH);

            Map<String, Runnable> launches = rivals(
                    device,
                    raw.launchesInC(loop),
                    raw.launchesInFfm(),
                    raw.launchesInFfmOnAnyThread(),
                    raw.launchesInJcuda());
            launches.put("CudaFunction", () -> {
                for (int i = 0; i < BATCH; i++) {
                    function.launch(stream, launch);
                }
            });
            manager.ifPresent(kernels -> launches.put("KernelManager", () -> {
                for (int i = 0; i < BATCH; i++) {
                    kernels.launch("saxpy", stream, launch);
                }
            }));
            Map<String, Runnable> copies = rivals(
                    device, raw.copiesInC(loop), raw.copiesInFfm(), raw.copiesInFfmOnAnyThread(), raw.copiesInJcuda());
            copies.put("Stream", () -> {
                for (int i = 0; i < BATCH; i++) {
                    stream.copy(x, y);
                }
            });
            measure("", launches, stream, WARM_ROUNDS);
            measure("", copies, stream, WARM_ROUNDS);
            return measure("launch", launches, stream, ROUNDS) + "\n\n" + measure("copy", copies, stream, ROUNDS);
        }
    }

    /** All but one get the context for a whole batch, as a program that keeps it current does. */
    private static Map<String, Runnable> rivals(
            Device device, Runnable c, Runnable ffm, Runnable ffmOnAnyThread, Runnable jcuda) {
        Map<String, Runnable> batches = new LinkedHashMap<>();
        batches.put("C loop", () -> device.run(c));
        batches.put("FFM", () -> device.run(ffm));
        batches.put("FFM, any thread", ffmOnAnyThread);
        batches.put("JCuda", () -> device.run(jcuda));
        return batches;
    }

    private static String measure(String title, Map<String, Runnable> batches, Stream stream, int rounds) {
        List<String> names = List.copyOf(batches.keySet());
        List<Runnable> work = List.copyOf(batches.values());
        double[][] nanos = new double[names.size()][rounds];
        double[] bytes = new double[names.size()];
        for (int round = 0; round < rounds; round++) {
            for (int turn = 0; turn < names.size(); turn++) {
                int who = (round + turn) % names.size();
                long allocated = THREADS.getCurrentThreadAllocatedBytes();
                long start = System.nanoTime();
                work.get(who).run();
                nanos[who][round] = (double) (System.nanoTime() - start) / BATCH;
                bytes[who] += (double) (THREADS.getCurrentThreadAllocatedBytes() - allocated) / BATCH / rounds;
                stream.synchronize();
            }
        }
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(title, "median ns", "10%-90%", "x C", "x FFM", "x any thread", "bytes"));
        for (int who = 0; who < names.size(); who++) {
            rows.add(List.of(
                    names.get(who),
                    "%.0f".formatted(GpuBench.median(nanos[who])),
                    "%.0f-%.0f".formatted(GpuBench.quantile(nanos[who], 0.1), GpuBench.quantile(nanos[who], 0.9)),
                    "%.2f".formatted(GpuBench.median(nanos[who]) / GpuBench.median(nanos[0])),
                    "%.2f".formatted(GpuBench.median(nanos[who]) / GpuBench.median(nanos[1])),
                    "%.2f".formatted(GpuBench.median(nanos[who]) / GpuBench.median(nanos[2])),
                    "%.2f".formatted(bytes[who])));
        }
        return Result.table(rows);
    }
}
