package org.backplane.module.tvmffi.environment;

import java.lang.foreign.Arena;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.module.tvmffi.abi.RuntimeApi;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;

/** The backend {@code tvm-ffi}: the runtime library. It has no contract, since {@code Modules} must work without it. */
public final class RuntimeProvider implements BackendProvider {
    public static final String NAME = "tvm-ffi";
    public static final String LIBRARY = Library.nameHere("libtvm_ffi.so", "tvm_ffi.dll");
    public static final String INSTALL = "install the TVM-FFI runtime (pip install apache-tvm-ffi)";

    @Override
    public Declaration declare() {
        return Declaration.of(NAME)
                .withLibrary(Library.named(LIBRARY)
                        .withLifetime(Library.Lifetime.ONCE_PER_PROCESS)
                        .withWheelFolders("tvm_ffi/lib")
                        .withInstallHint(INSTALL)
                        // Its constructor takes SIGSEGV. Restoring the handler afterwards would come too late for
                        // another thread's null check or safepoint.
                        .withRenamedImport("signal", "getpid")
                        // Only that handler calls this, so the copy cannot touch any of the JVM's handlers.
                        .withRenamedImport("sigaction", "getpid")
                        // Kernels import from it without being linked with it.
                        .withGlobalSymbols());
    }

    @Override
    public void open(BackendContext context) {
        RuntimeApi api = context.bind(RuntimeApi.class);
        if (!api.version().text().startsWith("0.1.")) {
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    "the TVM-FFI runtime has version " + api.version() + ", and Backplane knows the ABI of 0.1",
                    "pip install 'apache-tvm-ffi<0.2', or update Backplane");
        }
        context.check(() -> {
            long[] function = new long[1];
            try (Arena arena = Arena.ofConfined()) {
                if (api.getGlobal(Memory.newSpan(arena, "ffi.Array"), function) != 0 || function[0] == 0) {
                    throw new BackplaneException("its global table lacks ffi.Array");
                }
            }
            ReferenceCounts.release(function[0]);
        });
    }
}
