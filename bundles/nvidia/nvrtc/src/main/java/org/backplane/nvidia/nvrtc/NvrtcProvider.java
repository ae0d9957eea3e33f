package org.backplane.nvidia.nvrtc;

import static java.util.Objects.requireNonNull;
import static org.backplane.nvidia.spi.CudaToolkit.fileName;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.spi.CudaToolkit;
import org.backplane.nvidia.spi.CudaWheel;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code nvrtc} backend. */
@Component
public final class NvrtcProvider implements BackendProvider {
    private static final String INSTALL = "install NVRTC (" + CudaWheel.NVRTC.pipInstall() + ")";
    private static final int OLDEST_MAJOR = 12;
    /**
     * NVRTC recurses on its caller's stack, and an overflow ends the process with no message. On Java's default of
     * 1 MiB a sum of 5,000 terms is enough. Only the pages that a compile touches take memory.
     */
    private static final long STACK_BYTES = 512L << 20;

    /**
     * NVRTC joins its threads, deletes its keys as it is unloaded, and opens only its builtins and the driver. The rest is
     * for the command-line tools whose code it shares.
     */
    private static final String HARMLESS =
            "pthread_create pthread_key_create dlopen dlsym syscall signal sigaction alarm"
                    + " CreateThread FreeLibraryAndExitThread FlsAlloc FlsFree GetProcAddress SetConsoleCtrlHandler"
                    + " LoadLibraryA LoadLibraryW LoadLibraryExA LoadLibraryExW";

    @Override
    public Declaration declare() {
        return Declaration.of("nvrtc", Nvrtc.class)
                .withLibrary(
                        CudaToolkit.inToolkitsAndWheels(Library.named(fileName("nvrtc", 13), fileName("nvrtc", 12)))
                                .withRelatives(fileName("cudart", 13), fileName("cudart", 12))
                                .withLifetime(Library.Lifetime.UNLOADABLE)
                                .withHarmlessImports(HARMLESS.split(" "))
                                .withInstallHint(INSTALL));
    }

    @Override
    public void open(BackendContext context) throws IOException {
        NvrtcBinding binding = context.bind(NvrtcBinding.class);
        LibraryVersion version = versionOf(binding);
        context.version(version);
        // The first compile opens this by its bare name, and some wheels have no run path that would find it.
        Path builtins = context.openBeside(Library.nameHere(
                        "libnvrtc-builtins.so." + version,
                        "nvrtc-builtins64_" + version.text().replace(".", "") + ".dll"))
                .path();
        CallThreads threads = context.threads(Runtime.getRuntime().availableProcessors(), STACK_BYTES);
        Nvrtc.Install install = installOf(builtins, version);
        SystemHeaders headers = new SystemHeaders(install.folder(), version.major(), StandardHeaders.in(context));
        Nvrtc nvrtc = new CheckedNvrtc(binding, version, install, headers, threads);
        for (int architecture : nvrtc.architectures()) {
            suffixes(architecture, version).forEach(suffix -> context.feature("sm_" + architecture + suffix));
        }
        context.provide(Nvrtc.class, nvrtc);
        context.check(() -> nvrtc.compile(Program.of("__global__ void check() {}")));
    }

    /** NVRTC lists plain numbers alone. Hopper brought the suffix {@code a}, and Blackwell with CUDA 12.9 {@code f}. */
    private static List<String> suffixes(int architecture, LibraryVersion version) {
        if (architecture >= 100 && version.compareTo(LibraryVersion.of(12, 9)) >= 0) {
            return List.of("", "a", "f");
        }
        return architecture >= 90 ? List.of("", "a") : List.of("");
    }

    /** Identifies the compiler by its files at load time, since an upgrade may replace them under a running JVM. */
    private static Nvrtc.Install installOf(Path builtins, LibraryVersion version) {
        StringJoiner identity = new StringJoiner(" ").add(version.text());
        for (Path each : List.of(builtins, builtins.resolveSibling(fileName("nvrtc", version.major())))) {
            identity.add(each.toFile().length() + "@" + each.toFile().lastModified());
        }
        return new Nvrtc.Install(requireNonNull(builtins.getParent()), identity.toString());
    }

    private static LibraryVersion versionOf(NvrtcBinding binding) {
        int[] major = new int[1];
        int[] minor = new int[1];
        int status = binding.nvrtcVersion(major, minor);
        if (status != NvrtcBinding.NVRTC_SUCCESS) {
            throw new BackendUnavailableException(
                    Finding.Code.STUB_LIBRARY,
                    "nvrtcVersion returned " + status + ", as the toolkit's link-time stub does",
                    "use the library outside the stubs folder, or " + INSTALL);
        }
        LibraryVersion version = LibraryVersion.of(major[0], minor[0]);
        if (version.major() < OLDEST_MAJOR) {
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    "this NVRTC is " + version + ", and the backend needs " + OLDEST_MAJOR + ".0 or newer",
                    INSTALL);
        }
        return version;
    }
}
