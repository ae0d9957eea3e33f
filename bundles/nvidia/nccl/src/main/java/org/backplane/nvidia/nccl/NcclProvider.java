package org.backplane.nvidia.nccl;

import org.backplane.collective.Collectives;
import org.backplane.collective.spi.CheckedCollectives;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code nccl} backend. */
@Component
public final class NcclProvider implements BackendProvider {
    @Override
    public Declaration declare() {
        return Declaration.of(NcclCollectives.NAME, Collectives.class)
                .withNeeds(NcclCollectives.ACCELERATOR)
                .withLibrary(Library.named("libnccl.so.2")
                        .withVariables("NCCL_HOME", "NCCL_ROOT", "CUDA_HOME", "CUDA_PATH")
                        .withWheelFolders("nvidia/nccl/lib")
                        .withInstallFolders("/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda")
                        .withInstallHint("install NCCL (pip install nvidia-nccl-cu13)"));
    }

    @Override
    public void open(BackendContext context) {
        NcclBinding nccl = context.bind(NcclBinding.class);
        CheckedCollectives.provide(context, new NcclCollectives(nccl));
        // Anything more would make a unique id, for which NCCL listens on the network.
        context.check(nccl::version);
    }
}
