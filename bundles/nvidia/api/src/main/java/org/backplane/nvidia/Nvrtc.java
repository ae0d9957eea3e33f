package org.backplane.nvidia;

import java.nio.file.Path;
import java.util.List;
import org.backplane.api.Contract;
import org.backplane.api.LibraryVersion;
import org.osgi.annotation.versioning.ProviderType;

/** Compiles CUDA C++ at run time. It needs no GPU and no driver, and is thread-safe. */
@Contract
@ProviderType
public interface Nvrtc {
    /**
     * Where a compiler was loaded from.
     *
     * @param identity differs for any two compilers that may give different code, also patch releases of one version
     */
    record Install(Path folder, String identity) {}

    Install install();

    /** Returns the compiler's version, such as {@code 13.0}. */
    LibraryVersion version();

    /** Returns the architectures that it compiles for, in rising order; 90 stands for {@code sm_90}. */
    List<Integer> architectures();

    /**
     * Returns the folders in which a compile looks for headers after the program's own: CUDA's, unless the program names
     * a folder with {@code cuda_runtime.h}, and then those of the standard C and C++ headers.
     */
    default List<Path> systemIncludePath(Program program) {
        return List.of();
    }

    /**
     * Compiles a program. A compile cannot be cancelled, so an interrupt is kept until it has ended.
     *
     * @throws CompileException with the compiler's log, if it refuses the source, an option or a name expression
     * @throws IllegalArgumentException if any text has a NUL character
     */
    CompiledProgram compile(Program program);
}
