package org.backplane.nvidia.kernels;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.LibraryVersion;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.spi.IncludeOptions;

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

    /** Returns the program with the architecture to compile it for: its own, or else the best for the device. */
    Program targeted(Program program, int device, LibraryVersion driver) {
        CompileTarget target =
                program.architecture().map(CompileTarget::parse).orElseGet(() -> CompileTarget.bestFor(device, nvrtc));
        target.requireLoadable(nvrtc.version(), driver, device);
        return program.withArchitecture(target.toString());
    }

    /** Returns the digest of all that a program is compiled from, if that can be known. */
    Optional<String> digest(Program program) {
        return SourceDigest.digest(program, () -> {
            List<Path> cuda = CudaHeaders.find(settings, nvrtc.install().folder());
            List<Path> folders = new ArrayList<>(cuda);
            folders.addAll(nvrtc.systemIncludePath(program.withOptions(IncludeOptions.adding(cuda))));
            return folders.stream().distinct().toList();
        });
    }

    /** Builds a program. With no digest of its sources it is compiled each time, and never stored. */
    KernelManager.Build build(Program program, Optional<String> sources) {
        Nvrtc.Install install = nvrtc.install();
        List<Path> headers = CudaHeaders.find(settings, install.folder());
        Optional<String> key = sources.map(digest -> new Digest()
                .add(digest)
                .add(program.architecture().orElse(""))
                .add(install.identity())
                .add(CudaHeaders.identity(headers))
                .hex());
        Optional<CompiledProgram> stored = cache.flatMap(disk -> key.flatMap(disk::find));
        if (stored.isPresent()) {
            return new KernelManager.Build(stored.get(), true);
        }
        CompiledProgram compiled = nvrtc.compile(program.withOptions(IncludeOptions.adding(headers)));
        // A swap of NVRTC or an edit of a header during the compile would leave this under the wrong key.
        if (nvrtc.install().equals(install) && digest(program).equals(sources)) {
            cache.ifPresent(disk -> key.ifPresent(name -> disk.store(name, compiled)));
        }
        return new KernelManager.Build(compiled, false);
    }
}
