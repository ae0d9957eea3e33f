package org.backplane.ascend.hccl;

import java.util.List;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.ascend.Hccl;
import org.backplane.ascend.cann.Cann;
import org.backplane.collective.Collectives;
import org.backplane.collective.spi.CheckedCollectives;
import org.backplane.device.Accelerator;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code hccl} backend. */
@Component
public final class HcclProvider implements BackendProvider {
    @Override
    public Declaration declare() {
        return Declaration.of(HcclCollectives.NAME, Collectives.class, Hccl.class)
                .withNeeds(HcclCollectives.ACCELERATOR)
                .withLibrary(Cann.library("libhccl.so"));
    }

    @Override
    public void open(BackendContext context) {
        HcclBinding hccl = context.bind(HcclBinding.class);
        LibraryVersion version = versionOf(
                hccl, "hccl", context.dependency(HcclCollectives.ACCELERATOR).version());
        context.version(version);
        Hcomm hcomm = Hcomm.open(context, versionOf(hccl, "hcomm", version));
        List<CallThreads> threads =
                context.dependency(HcclCollectives.ACCELERATOR).implementation(Accelerator.class).devices().stream()
                        .map(_ -> context.threads(CallThreads.UNLIMITED, Card.STACK_BYTES))
                        .toList();
        CheckedCollectives.provide(context, new HcclCollectives(hccl, hcomm, threads));
        context.provide(Hccl.class, new CheckedHccl(hcomm));
        // Anything more would make a root info, for which HCCL listens on the network.
        context.check(() -> requireDevice(hccl));
    }

    /** Older releases have no version for each package. Theirs is then the one of what they came with. */
    private static LibraryVersion versionOf(HcclBinding hccl, String name, LibraryVersion otherwise) {
        return hccl.hasPackageVersions()
                ? Cann.version(hccl::aclsysGetVersionStr, name).orElse(otherwise)
                : otherwise;
    }

    private static void requireDevice(HcclBinding hccl) {
        int[] count = new int[1];
        int status = hccl.aclrtGetDeviceCount(count);
        if (status != HcclBinding.HCCL_SUCCESS || count[0] < 1) {
            throw new BackendUnavailableException(
                    Finding.Code.NO_DEVICE,
                    "the runtime that this HCCL is linked to finds no card (status " + status + ")",
                    "take hccl and ascend from one CANN install");
        }
    }
}
