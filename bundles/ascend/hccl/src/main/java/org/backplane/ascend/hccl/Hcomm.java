package org.backplane.ascend.hccl;

import java.nio.file.Path;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.spi.BackendContext;
import org.backplane.spi.NativeLibrary;

/**
 * {@code libhcomm.so}, or its absence. Its functions are looked up in that file alone: {@code libhccl.so} would answer
 * for each with a weak stub, which returns -1.
 */
final class Hcomm {
    private static final String FILE = "libhcomm.so";

    private final NativeLibrary library;
    private final HcommBinding binding;
    private final Finding.Code code;
    private final String fault;
    private final String fix;

    private Hcomm(BackendContext context, NativeLibrary library, Finding.Code code, String fault, String fix) {
        this.library = library;
        this.binding = context.bind(HcommBinding.class, library);
        this.code = code;
        this.fault = fault;
        this.fix = fix;
    }

    static Hcomm open(BackendContext context, LibraryVersion version) {
        NativeLibrary library;
        try {
            library = context.openBeside(FILE);
        } catch (BackendUnavailableException e) {
            // The runtime has none of the functions, so binding to it shows each flag as off in backend:info.
            Path runtime =
                    context.dependency(HcclCollectives.ACCELERATOR).path().orElseThrow();
            Finding cause = e.findings().getFirst();
            return new Hcomm(
                    context,
                    context.openBeside(runtime.toString()),
                    cause.code(),
                    "HCCL %s has no usable %s (%s)".formatted(version, FILE, cause.message()),
                    "use CANN 8.5 or newer, completely installed");
        }
        return new Hcomm(
                context,
                library,
                Finding.Code.MISSING_SYMBOL,
                "%s (version %s) lacks it".formatted(library.path(), version),
                "use a CANN release that has it");
    }

    boolean supports(String function) {
        return library.unsafeAddress(function) != 0;
    }

    /**
     * Returns the binding if it has the function. The binding's own stub could name neither a version, which this
     * library does not report, nor the reason why the file is absent.
     */
    HcommBinding require(String function) {
        if (!supports(function)) {
            throw new UnsupportedFunctionException(
                    function, new Finding(code, function + " is unavailable: " + fault, fix));
        }
        return binding;
    }
}
