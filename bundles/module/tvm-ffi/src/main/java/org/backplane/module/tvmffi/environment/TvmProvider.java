package org.backplane.module.tvmffi.environment;

import org.backplane.binding.Binding;
import org.backplane.binding.Symbol;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;

/** The backend {@code tvm}: TVM's own runtime, which registers the loader and the virtual machine of models. */
public final class TvmProvider implements BackendProvider {
    public static final String NAME = "tvm";
    public static final String LIBRARY = Library.nameHere("libtvm_runtime.so", "tvm_runtime.dll");
    public static final String INSTALL = "install TVM's runtime (pip install apache-tvm)";

    /** Models reach the library through the global table. This function tells it from another of the same name. */
    @Binding
    interface Exports {
        @Symbol("TVMBackendParallelLaunch")
        int launch(long task, long data, int tasks);
    }

    @Override
    public Declaration declare() {
        return Declaration.of(NAME)
                .withNeeds(RuntimeProvider.NAME)
                .withLibrary(Library.named(LIBRARY)
                        .withLifetime(Library.Lifetime.ONCE_PER_PROCESS)
                        .withWheelFolders("tvm/lib")
                        .withInstallHint(INSTALL));
    }

    @Override
    public void open(BackendContext context) {
        context.bind(Exports.class);
    }
}
