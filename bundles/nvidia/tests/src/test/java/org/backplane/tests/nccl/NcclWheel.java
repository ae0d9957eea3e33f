package org.backplane.tests.nccl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.abi.CudaHeaders;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;

/** NVIDIA's wheel of NCCL. */
public final class NcclWheel {
    private NcclWheel() {}

    public static Path folder() throws IOException {
        return Needs.wheel("nvidia-nccl-cu13");
    }

    /** Returns the folders of {@code nccl.h} and what it includes, one of which it makes in the scratch folder. */
    public static List<Path> headers(Path scratch) throws IOException {
        // cuda_fp16.h includes this file of yet another wheel, and uses it only in C++.
        Files.writeString(Files.createDirectories(scratch.resolve("include/nv")).resolve("target"), "");
        List<Path> folders = new ArrayList<>(CudaHeaders.folders(13));
        folders.add(folder().resolve("nvidia/nccl/include"));
        folders.add(scratch.resolve("include"));
        return folders;
    }

    /** Compiles the stand-in in {@code nccl/nccl.c} against that header, on the stand-in driver. */
    public static Path standIn(Path folder, String... more) throws Exception {
        Path sources = Checkout.sharedC();
        Path driver = CudaDriver.standIn();
        List<String> flags = new ArrayList<>(List.of("-O0", "-I" + sources));
        headers(folder).forEach(headers -> flags.add("-isystem" + headers));
        flags.addAll(List.of(sources.resolve("ranks.c").toString(), driver.toString(), "-lm"));
        flags.add("-Wl,-rpath," + driver.getParent());
        flags.addAll(List.of(more));
        return CCompiler.compile("nccl/nccl.c", folder.resolve("libnccl.so.2"), flags.toArray(String[]::new));
    }
}
