package org.backplane.module.tvmffi.library;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.environment.TvmProvider;
import org.backplane.runtime.LibraryCopy;
import org.backplane.spi.NativeLibrary;

/** What modules need of TVM's own runtime, and what to say when that is missing. */
public final class TvmRuntime {
    public static final String MODEL_KIND = "relax.VMExecutable";
    public static final String CUDA_KIND = "cuda";

    private static final String CUDA_LIBRARY = System.mapLibraryName("tvm_runtime_cuda");

    private TvmRuntime() {}

    /** Provides the loader of a kind that the global table lacks, or throws why not. It ignores kinds that are not TVM's. */
    public static void provide(Engine engine, String kind, String source) {
        if (!kind.equals(MODEL_KIND) && !kind.equals(CUDA_KIND)) {
            return;
        }
        Path cuda = require(engine, source).resolveSibling(CUDA_LIBRARY);
        if (kind.equals(CUDA_KIND) && Files.exists(cuda)) {
            openCuda(engine, cuda, source);
        }
    }

    /** Lets a library import from TVM's runtime without being linked with it, and returns the runtime's file. */
    static Path exportSymbols(Engine engine, String source) {
        Path file = require(engine, source);
        try (NativeLibrary library = engine.environment.loader().open(file)) {
            library.makeGlobal();
        }
        return file;
    }

    private static Path require(Engine engine, String source) {
        return engine.environment
                .loaded(TvmProvider.LIBRARY)
                .orElseThrow(() -> engine.unavailable(
                        TvmProvider.NAME, source + " needs TVM's runtime " + TvmProvider.LIBRARY, TvmProvider.INSTALL));
    }

    /** TVM's CUDA half is linked with the driver and the CUDA runtime, which only their backends know where to find. */
    private static void openCuda(Engine engine, Path file, String source) {
        FfiRuntime runtime = engine.runtime(source);
        Stream.of("cuda", "cudart").forEach(engine.environment::awaitBackend);
        try (LibraryCopy copy = engine.environment.copies().of(file)) {
            List<Path> needed = copy.needed().stream()
                    .filter(soname -> soname.startsWith("libcuda"))
                    .flatMap(soname -> engine.environment.loaded(soname).stream())
                    .toList();
            ResidentLibraries.open(engine.environment, runtime, copy, file.toString(), needed)
                    .close();
        } catch (BackendUnavailableException e) {
            Finding cause = e.findings().getFirst();
            throw new BackendUnavailableException(
                    cause.code(),
                    source + " has CUDA kernels, and TVM's " + CUDA_LIBRARY + " cannot load: " + cause.message(),
                    "make the backends cuda and cudart available, which backend:doctor explains; or " + cause.fix());
        }
    }
}
