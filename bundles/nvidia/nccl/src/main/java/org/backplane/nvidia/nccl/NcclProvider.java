package org.backplane.nvidia.nccl;

import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.collective.Collectives;
import org.backplane.collective.spi.CheckedCollectives;
import org.backplane.nvidia.spi.CudaToolkit;
import org.backplane.nvidia.spi.CudaWheel;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code nccl} backend. */
@Component
public final class NcclProvider implements BackendProvider {
    private static final String INSTALL = "install NCCL (" + CudaWheel.NCCL.pipInstall() + ")";

    /**
     * Older releases keep a non-blocking call's state in the calling thread's own storage. They corrupt it if that
     * thread serves another rank meanwhile, as a pooled one does, and read it after the thread has ended.
     */
    private static final LibraryVersion OLDEST = LibraryVersion.of(2, 27);

    @Override
    public Declaration declare() {
        return Declaration.of(NcclCollectives.NAME, Collectives.class)
                .withNeeds(NcclCollectives.ACCELERATOR)
                .withLibrary(CudaToolkit.inToolkits(Library.named("libnccl.so.2"), "NCCL_HOME", "NCCL_ROOT")
                        .withWheelFolders("nvidia/nccl/lib")
                        .withInstallHint(INSTALL));
    }

    @Override
    public void open(BackendContext context) {
        NcclBinding nccl = context.bind(NcclBinding.class);
        if (nccl.version().compareTo(OLDEST) < 0) {
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    "this NCCL is " + nccl.version() + ", and the backend needs " + OLDEST + " or newer",
                    "upgrade NCCL (" + CudaWheel.NCCL.pipUpgrade() + ")");
        }
        CheckedCollectives.provide(context, new NcclCollectives(nccl));
        // Anything more would make a unique id, for which NCCL listens on the network.
        context.check(nccl::version);
    }
}
