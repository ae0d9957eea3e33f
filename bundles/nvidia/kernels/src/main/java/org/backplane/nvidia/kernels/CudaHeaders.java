package org.backplane.nvidia.kernels;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.spi.UserText;

/** Finds the folder of {@code cuda_runtime.h}, which NVRTC does not bring. */
final class CudaHeaders {
    static final String NOT_FOUND = "the CUDA headers were not found: if it is one of those, install them beside NVRTC"
            + " (pip install nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl), or set backplane.kernels.include";

    private static final String MARKER = "cuda_runtime.h";

    /** From NVRTC's folder: a toolkit or a wheel of CUDA 13, a wheel of 12, and a conda prefix. */
    private static final List<String> NEAR_COMPILER =
            List.of("..", "../../cuda_runtime", "../targets/x86_64-linux", "../targets/sbsa-linux");

    private CudaHeaders() {}

    /** Looks where the user says, then in NVRTC's own install, whose headers suit it, and then in other toolkits. */
    static Optional<Path> find(KernelSettings settings, Path compiler) {
        if (settings.include().isPresent()) {
            Path named = settings.include().get();
            return Optional.of(in(named)
                    .orElseThrow(() -> new BackendUnavailableException(
                            Finding.Code.BAD_SETTING,
                            "backplane.kernels.include is " + named + ", which has no " + MARKER,
                            "set it to the folder of that file")));
        }
        List<Path> places = new ArrayList<>(variables(settings, "NVTE_CUDA_INCLUDE_DIR"));
        NEAR_COMPILER.forEach(near -> places.add(compiler.resolve(near).normalize()));
        places.addAll(variables(settings, "CUDA_HOME", "CUDA_PATH", "CUDA_DIR"));
        places.addAll(List.of(Path.of("/usr/local/cuda"), Path.of("/opt/cuda")));
        return places.stream().flatMap(place -> in(place).stream()).findFirst();
    }

    private static List<Path> variables(KernelSettings settings, String... names) {
        return Arrays.stream(names)
                .map(name -> requireNonNullElse(settings.environment().apply(name), "")
                        .strip())
                .filter(value -> !value.isEmpty())
                .map(UserText::path)
                .toList();
    }

    private static Optional<Path> in(Path place) {
        return List.of(place, place.resolve("include")).stream()
                .filter(folder -> Files.isRegularFile(folder.resolve(MARKER)))
                .findFirst();
    }

    /** CUDA 13 has the C++ library in a folder of its own, and the wheels of 12 have it and the compiler's part apart. */
    private static List<Path> withCompanions(Path folder) {
        return List.of(".", "cccl", "../../cuda_cccl/include", "../../cuda_nvcc/include").stream()
                .map(each -> folder.resolve(each).normalize())
                .filter(Files::isDirectory)
                .toList();
    }

    static String[] options(Path folder) {
        return withCompanions(folder).stream()
                .map(each -> "--include-path=" + each)
                .toArray(String[]::new);
    }

    /** Returns what changes when one of their packages is installed again. Nobody edits them, so a file speaks for each. */
    static String identity(Path folder) {
        StringJoiner identity = new StringJoiner("\n");
        for (Path each : withCompanions(folder)) {
            for (String name : List.of(MARKER, "crt/host_config.h", "cuda/std/version")) {
                File file = each.resolve(name).toFile();
                identity.add(file + " " + file.length() + " " + file.lastModified());
            }
        }
        return identity.toString();
    }
}
