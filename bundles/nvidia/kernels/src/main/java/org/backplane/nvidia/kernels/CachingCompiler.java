package org.backplane.nvidia.kernels;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.nvidia.CompileException;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;

/** NVRTC with the CUDA headers, behind the disk cache. It is thread-safe. */
final class CachingCompiler {
    private final Nvrtc nvrtc;

    private final KernelSettings settings;
    private final Optional<DiskCache> cache;

    CachingCompiler(Nvrtc nvrtc, KernelSettings settings, Optional<DiskCache> cache) {
        this.nvrtc = nvrtc;

        this.settings = settings;
        this.cache = cache;
    }

    boolean isEnabled() {
        try {
            requireEnabled();
            nvrtc.version();
            return true;
        } catch (BackendUnavailableException _) {
            return false;
        }
    }

    void requireEnabled() {
        if (settings.disabled().isPresent()) {
            throw new BackendUnavailableException(
                    "the kernel manager cannot compile",
                    settings.disabled().stream().toList());
        }
    }

    /** Returns a cubin's target where NVRTC knows the device, and otherwise the newest PTX that the device can run. */
    String target(int device, LibraryVersion driver) {
        List<Integer> known = nvrtc.architectures();
        int newest = known.stream()
                .filter(each -> each <= device)
                .max(Comparator.naturalOrder())
                .orElseThrow(() -> new BackendUnavailableException(
                        Finding.Code.VERSION_MISMATCH,
                        "NVRTC %s compiles for sm_%d and newer, and the device is sm_%d"
                                .formatted(nvrtc.version(), known.getFirst(), device),
                        "use NVRTC 12 (pip install nvidia-cuda-nvrtc-cu12)"));
        // A driver runs the cubins of its major version, and compiles PTX that is no newer than itself.
        LibraryVersion version = nvrtc.version();
        if (newest == device ? version.major() > driver.major() : version.compareTo(driver) > 0) {
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    "a driver for CUDA %s cannot load what NVRTC %s makes for sm_%d".formatted(driver, version, device),
                    "use NVRTC " + driver + ", or upgrade the driver");
        }
        return (newest == device ? "sm_" : "compute_") + newest;
    }

    /** Builds a program. With no digest of its sources it is compiled each time, and never stored. */
    KernelManager.Build build(Program program, Optional<String> sources) {
        Nvrtc.Install install = nvrtc.install();
        Optional<Path> headers = CudaHeaders.find(settings, install.folder());
        Optional<String> key = sources.map(digest -> new Digest()
                .add(digest)
                .add(program.architecture().orElse(""))
                .add(install.identity())
                .add(headers.map(CudaHeaders::identity).orElse(""))
                .hex());
        Optional<CompiledProgram> stored = cache.flatMap(disk -> key.flatMap(disk::find));
        if (stored.isPresent()) {
            return new KernelManager.Build(stored.get(), true);
        }
        CompiledProgram compiled = compile(program, headers);
        // A swap of NVRTC or an edit of a header during the compile would leave this under the wrong key.
        if (nvrtc.install().equals(install) && Sources.digest(program).equals(sources)) {
            cache.ifPresent(disk -> key.ifPresent(name -> disk.store(name, compiled)));
        }
        return new KernelManager.Build(compiled, false);
    }

    private CompiledProgram compile(Program program, Optional<Path> headers) {
        try {
            return nvrtc.compile(headers.map(folder -> program.withOptions(CudaHeaders.options(folder)))
                    .orElse(program));
        } catch (CompileException e) {
            if (headers.isEmpty() && e.log().contains("open source file")) {
                throw new CompileException(e.status(), "an include failed, and " + CudaHeaders.NOT_FOUND, e.log());
            }
            throw e;
        }
    }
}
