package org.backplane.benchmarks.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.device.Accelerator;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;

/** Measures launches and copies against a driver whose functions do nothing, which leaves the caller's own cost. */
public final class NullDriverBench {
    private NullDriverBench() {}

    /** Takes an empty folder. */
    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        Path driver = CCompiler.compile("null_driver.c", folder.resolve("libcuda.so.1"));
        Path loop = CCompiler.compile("launch_loop.c", folder.resolve("liblaunch_loop.so"));
        try (Container container = new Container(
                folder,
                Map.of("backplane.cuda.library", driver.toString()),
                Accelerator.class,
                Submission.class,
                Cuda.class)) {
            for (String bundle : List.of("device-api", "nvidia-api", "nvidia-cuda")) {
                container.built("backplane-" + bundle);
            }
            byte[] unread = ".version 8.0".getBytes(UTF_8);
            System.out.println(LaunchBench.run(container.service(Cuda.class), unread, Optional.empty(), loop));
        }
    }
}
