package org.backplane.tests.cudart;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.abi.CudaHeaders;
import org.backplane.tests.cuda.CudaDriver;

/** The stand-in for the CUDA runtime in {@code cudart/cudart.c}. */
public final class CudartStandIn {
    private CudartStandIn() {}

    /** Compiles it against the headers of one major version, on the stand-in driver. */
    public static Path compile(Path folder, int major, String... flags) throws Exception {
        Path driver = CudaDriver.standIn();
        List<String> all = new ArrayList<>(
                List.of("-O0", "-Wl,--default-symver", driver.toString(), "-Wl,-rpath," + driver.getParent()));
        CudaHeaders.folders(major).forEach(headers -> all.add("-I" + headers));
        all.addAll(List.of(flags));
        return CCompiler.compile(
                "cudart/cudart.c", folder.resolve("libcudart.so." + major), all.toArray(String[]::new));
    }
}
