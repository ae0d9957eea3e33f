package org.backplane.nvidia.cudnn;

import static java.util.Objects.requireNonNullElse;
import static org.backplane.nvidia.spi.CudaToolkit.fileName;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.nvidia.spi.CudaToolkit;
import org.backplane.nvidia.spi.CudaWheel;
import org.backplane.spi.BackendContext;
import org.backplane.spi.UserText;

/**
 * The libraries that cuDNN opens by name when it first needs them. Where one is missing, it prints a line and fails, or
 * ends the process. So they are opened here first, and what needs a missing one is refused.
 */
final class LazyDependencies {
    static final String OPS = fileName("cudnn_ops", 9);
    static final String CNN = fileName("cudnn_cnn", 9);

    /** Plans work without these, from fewer engines. */
    private static final List<String> ENGINES =
            List.of(fileName("cudnn_engines_precompiled", 9), fileName("cudnn_heuristic", 9));

    private final Map<String, Finding> missing = new LinkedHashMap<>();
    private final List<String> forPlans;

    LazyDependencies(BackendContext context, int cudaMajor) {
        Path folder = context.openBeside(fileName("cudnn_graph", 9)).path().resolveSibling("");
        for (String name : Stream.concat(Stream.of(OPS, CNN), ENGINES.stream()).toList()) {
            open(context, name, name);
        }
        String cublas = fileName("cublasLt", cudaMajor);
        String nvrtc = fileName("nvrtc", cudaMajor);
        openFromToolkit(context, folder, cublas, CudaWheel.CUBLAS, cudaMajor);
        openFromToolkit(context, folder, nvrtc, CudaWheel.NVRTC, cudaMajor)
                .ifPresent(file -> openBuiltins(context, file, cudaMajor));
        this.forPlans = List.of(cublas, nvrtc);
    }

    List<Finding> missing() {
        return List.copyOf(missing.values());
    }

    boolean allowPlans() {
        return forPlans.stream().noneMatch(missing::containsKey);
    }

    void requireForPlans(String function) {
        forPlans.forEach(library -> require(library, function));
    }

    void require(String library, String function) {
        Finding lack = missing.get(library);
        if (lack != null) {
            throw new UnsupportedFunctionException(
                    function, new Finding(lack.code(), function + " is unavailable: " + lack.message(), lack.fix()));
        }
    }

    private void open(BackendContext context, String name, String file) {
        try {
            // cuDNN never lets go of what it has found.
            context.openBeside(file).keepMapped();
        } catch (BackendUnavailableException e) {
            missing.put(name, e.findings().getFirst());
        }
    }

    /** Looks where cuDNN itself would, and then in the toolkit. Returns the file, if it was opened by its path. */
    private Optional<Path> openFromToolkit(
            BackendContext context, Path folder, String name, CudaWheel wheel, int cudaMajor) {
        Optional<Path> chosen = context.setting("toolkit").map(UserText::path);
        Optional<Path> file = chosen.isPresent()
                ? find(name, toolkitFolders(chosen.stream()))
                : find(
                        name,
                        Stream.concat(Stream.of(folder), toolkitFolders(CudaToolkit.near(folder, wheel).stream())));
        if (file.isEmpty() && chosen.isEmpty()) {
            // Asked for a DLL by its bare name, Windows would look in the working folder too.
            boolean dll = name.endsWith(".dll");
            if (!dll && linkerFinds(name)) {
                return Optional.empty();
            }
            file = find(
                    name,
                    Stream.concat(
                            dll ? foldersOnPath() : Stream.empty(),
                            toolkitFolders(CudaToolkit.toolkits(System::getenv).stream())));
        }
        if (file.isPresent()) {
            open(context, name, file.get().toString());
        } else {
            String where = chosen.map(root -> "in backplane.cudnn.toolkit, " + root)
                    .orElse("beside it, in a wheel next to it, on the dynamic linker's path or in a CUDA toolkit");
            missing.put(
                    name,
                    new Finding(
                            Finding.Code.MISSING_DEPENDENCY,
                            "the cuDNN in %s needs %s to plan, which is not %s".formatted(folder, name, where),
                            "install it (pip install %s), or set backplane.cudnn.toolkit to its folder"
                                    .formatted(wheel.nameFor(cudaMajor))));
        }
        return file;
    }

    /** NVRTC opens these by name, and some wheels have no run path. Without them only some engines fail, with a status. */
    private void openBuiltins(BackendContext context, Path nvrtc, int major) {
        File[] files = nvrtc.resolveSibling("")
                .toFile()
                .listFiles((_, name) -> name.matches(
                        "libnvrtc-builtins\\.so\\.%1$d\\.\\d+|nvrtc-builtins64_%1$d\\d+\\.dll".formatted(major)));
        for (File file : requireNonNullElse(files, new File[0])) {
            open(context, file.getName(), file.getPath());
        }
    }

    private static Stream<Path> toolkitFolders(Stream<Path> roots) {
        return roots.flatMap(root -> CudaToolkit.libraryFolders(root).stream());
    }

    private static Stream<Path> foldersOnPath() {
        return Stream.of(requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator))
                .map(File::new)
                .filter(folder -> folder.isAbsolute() && folder.isDirectory())
                .map(File::toPath);
    }

    private static Optional<Path> find(String name, Stream<Path> folders) {
        return folders.map(folder -> folder.resolve(name).normalize())
                .filter(Files::exists)
                .findFirst();
    }

    /** Makes the same call that cuDNN would make later. */
    @SuppressWarnings("restricted")
    private static boolean linkerFinds(String name) {
        try {
            SymbolLookup.libraryLookup(name, Arena.global());
            return true;
        } catch (IllegalArgumentException notFound) {
            return false;
        }
    }
}
