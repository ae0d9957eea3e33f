package org.backplane.benchmarks.gpu;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.backplane.command.Result;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Program;

/**
 * The caller's time for one launch, with the same stream, arguments and code for every contender.
 *
 * <p>They take turns in batches that fit the driver's queue, and the stream is drained between batches. So the GPU's own
 * pace is not measured, and a busy moment of the host falls on all alike.
 */
final class LaunchBench {
    private static final int BATCH = 200;
    private static final int WARM_ROUNDS = 500;
    private static final int ROUNDS = 1001;
    private static final int SIZE = 32;

    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    private LaunchBench() {}

    static String run(Cuda cuda, KernelManager kernels, Path loop) {
        Device device = cuda.device(0);
        Program program = Program.of(GpuBench.SAXPY);
        kernels.compile("saxpy", "saxpy", program, device);
        byte[] code =
                kernels.build(program.withArchitecture("compute_75")).program().code();
        try (Stream stream = device.newStream();
                Buffer x = device.allocate(SIZE * 4L);
                Buffer y = device.allocate(SIZE * 4L);
                CudaModule module = cuda.load(device, code)) {
            KernelLaunch launch = KernelLaunch.of(1, SIZE).withArguments(2f, x, y, SIZE);
            CudaFunction function = module.function("saxpy");
            RawLaunch raw = new RawLaunch(
                    function.unsafeHandle(), stream.unsafeHandle(), x.unsafeAddress(), y.unsafeAddress(), SIZE);
            Runnable inC = raw.inC(loop, BATCH);
            Runnable inJcuda = raw.inJcuda(BATCH);

            // The rivals get the context for a whole batch, as a program that keeps it current does.
            Map<String, Runnable> batches = new LinkedHashMap<>();
            batches.put("C loop", () -> whileCurrent(device, inC));
            batches.put("JCuda", () -> whileCurrent(device, inJcuda));
            batches.put("CudaFunction", () -> {
                for (int i = 0; i < BATCH; i++) {
                    function.launch(stream, launch);
                }
            });
            batches.put("KernelManager", () -> {
                for (int i = 0; i < BATCH; i++) {
                    kernels.launch("saxpy", stream, launch);
                }
            });
            measure(batches, stream, WARM_ROUNDS);
            return device.properties().name() + ", CUDA " + cuda.driverVersion() + "\n"
                    + measure(batches, stream, ROUNDS);
        }
    }

    private static void whileCurrent(Device device, Runnable batch) {
        device.call(() -> {
            batch.run();
            return true;
        });
    }

    private static String measure(Map<String, Runnable> batches, Stream stream, int rounds) {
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
        rows.add(List.of("launch", "median ns", "10%-90%", "x C", "bytes"));
        for (int who = 0; who < names.size(); who++) {
            rows.add(List.of(
                    names.get(who),
                    "%.0f".formatted(GpuBench.median(nanos[who])),
                    "%.0f-%.0f".formatted(GpuBench.quantile(nanos[who], 0.1), GpuBench.quantile(nanos[who], 0.9)),
                    "%.3f".formatted(GpuBench.median(nanos[who]) / GpuBench.median(nanos[0])),
                    "%.2f".formatted(bytes[who])));
        }
        return Result.table(rows);
    }
}
