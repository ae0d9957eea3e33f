package org.backplane.tests.cudnn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.device.Device;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.abi.CudaHeaders;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;
import org.backplane.tests.support.StandIns;

/** The real cuDNN from NVIDIA's wheel, and the stand-in in {@code cudnn/cudnn.c}. */
public final class CudnnLibraries {
    public static final String BUNDLE = "backplane-nvidia-cudnn";

    private CudnnLibraries() {}

    /** Returns the folder that has {@code lib} and {@code include}. */
    public static Path wheel() throws IOException {
        return Needs.wheel("nvidia-cudnn-cu13").resolve("nvidia/cudnn");
    }

    public static List<Path> headers(int cudaMajor) throws IOException {
        List<Path> folders = new ArrayList<>(CudaHeaders.folders(cudaMajor));
        folders.add(wheel().resolve("include"));
        return folders;
    }

    /** Compiles the stand-in on the stand-in driver, with the libraries beside it that the backend looks for. */
    public static Path standIn(Path folder, String... flags) throws Exception {
        Path driver = CudaDriver.standIn();
        List<String> all =
                new ArrayList<>(List.of("-O0", "-lm", driver.toString(), "-Wl,-rpath," + driver.getParent()));
        headers(13).forEach(headers -> all.add("-I" + headers));
        all.add("-I" + Checkout.resources("nvidia").resolve("cudnn"));
        all.add("-I" + Checkout.sharedC());
        all.addAll(List.of(flags));
        Path library = CCompiler.compile("cudnn/cudnn.c", folder.resolve("libcudnn.so.9"), all.toArray(String[]::new));
        Path companion = companion(folder.resolve("libcudnn_graph.so.9"));
        for (String part : List.of("ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled")) {
            Files.copy(companion, folder.resolve("libcudnn_" + part + ".so.9"));
        }
        Files.copy(companion, folder.resolve("libcublasLt.so.13"));
        Files.copy(companion, folder.resolve("libnvrtc.so.13"));
        return library;
    }

    /** Lays out the real parts behind {@code cudnn/described.c}, which makes them plan for a described card. */
    static Path forDescribedCards(Path folder) throws Exception {
        Path real = wheel().resolve("lib");
        // Its real path says where the other parts are.
        Files.copy(
                real.resolve("libcudnn_graph.so.9"),
                Files.createDirectories(folder).resolve("libcudnn_graph.so.9"));
        for (String part : List.of("ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled")) {
            String name = "libcudnn_" + part + ".so.9";
            Files.createSymbolicLink(folder.resolve(name), real.resolve(name));
        }
        for (String name : List.of("libnvrtc.so.13", "libnvrtc-builtins.so.13.0")) {
            Files.createSymbolicLink(
                    folder.resolve(name), Needs.wheel("nvidia-cuda-nvrtc").resolve("nvidia/cu13/lib/" + name));
        }
        CCompiler.compile("cudnn/cublaslt.c", folder.resolve("libcublasLt.so.13"));
        List<String> flags = new ArrayList<>(List.of("-Wl,-rpath,$ORIGIN"));
        headers(13).forEach(headers -> flags.add("-I" + headers));
        List.of("graph", "ops", "cnn").forEach(part -> flags.add(folder + "/libcudnn_" + part + ".so.9"));
        return CCompiler.compile("cudnn/described.c", folder.resolve("libcudnn.so.9"), flags.toArray(String[]::new));
    }

    static Path companion(Path file) throws Exception {
        Needs.cCompiler();
        return CCompiler.compile("cudnn/companion.c", file);
    }

    /** Starts a framework with the {@code cudnn} backend, and no {@code cuda}. */
    static Container startAlone(Path folder, Map<String, String> settings) throws Exception {
        Container container = new Container(
                folder, settings, Cudnn.class, Cuda.class, Device.class, Submission.class, TensorView.class);
        for (String artifact : List.of("backplane-device-api", "backplane-nvidia-api", BUNDLE)) {
            container.built(artifact);
        }
        return container;
    }

    /** Returns one of the stand-in's counters. */
    public static int count(String function) {
        return StandIns.call("libcudnn.so.9", function);
    }

    static void assertRefused(Runnable call, Finding.Code code, String... inMessage) {
        assertThatThrownBy(call::run)
                .isInstanceOfSatisfying(
                        BackendUnavailableException.class,
                        e -> assertThat(e.findings())
                                .extracting(Finding::code)
                                .as(e.getMessage())
                                .containsExactly(code))
                .hasMessageContainingAll(inMessage);
    }
}
