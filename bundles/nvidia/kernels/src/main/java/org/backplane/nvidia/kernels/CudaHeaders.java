package org.backplane.nvidia.kernels;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.nvidia.spi.CudaToolkit;
import org.backplane.spi.UserText;

/** The folders of CUDA's own headers, as the kernel manager's settings choose them. */
final class CudaHeaders {
    private CudaHeaders() {}

    /** Returns those that the user has named, or else those that suit the compiler. */
    static List<Path> find(KernelSettings settings, Path compiler) {
        if (settings.include().isPresent()) {
            List<Path> named = CudaToolkit.headersIn(settings.include().get());
            if (named.isEmpty()) {
                throw new BackendUnavailableException(
                        Finding.Code.BAD_SETTING,
                        "backplane.kernels.include is " + settings.include().get() + ", which has no "
                                + CudaToolkit.RUNTIME_HEADER,
                        "set it to the folder of that file");
            }
            return named;
        }
        return Optional.ofNullable(settings.environment().apply("NVTE_CUDA_INCLUDE_DIR"))
                .filter(value -> !value.isBlank())
                .map(value -> CudaToolkit.headersIn(UserText.path(value.strip())))
                .filter(folders -> !folders.isEmpty())
                .orElseGet(() -> CudaToolkit.headersFor(compiler, settings.environment()));
    }

    /** Returns the part of a cache key that names the install. {@link SourceDigest} covers the headers that are read. */
    static String identity(List<Path> folders) {
        if (folders.isEmpty() || !Files.exists(folders.getFirst().resolve(CudaToolkit.RUNTIME_HEADER))) {
            return "";
        }
        StringJoiner identity = new StringJoiner("\n");
        for (Path each : folders) {
            for (String name : List.of(CudaToolkit.RUNTIME_HEADER, "crt/host_config.h", "cuda/std/version")) {
                File file = each.resolve(name).toFile();
                identity.add(file + " " + file.length() + " " + file.lastModified());
            }
        }
        return identity.toString();
    }
}
