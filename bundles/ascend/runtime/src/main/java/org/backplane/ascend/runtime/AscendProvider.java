package org.backplane.ascend.runtime;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.cann.Cann;
import org.backplane.device.Accelerator;
import org.backplane.device.spi.CheckedAccelerator;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.osgi.service.component.annotations.Component;

/**
 * Declares the {@code ascend} backend.
 *
 * <p>It never finalizes the runtime or resets a device. Either can end other users' work in the process, and not every
 * release counts its users. AscendCL frees both when the process exits.
 */
@Component
public final class AscendProvider implements BackendProvider {
    private static final String NAME = "ascend";

    @Override
    public Declaration declare() {
        return Declaration.of(NAME, Accelerator.class).withLibrary(Cann.library("libacl_rt.so", "libascendcl.so"));
    }

    @Override
    public void open(BackendContext context) {
        AclBinding acl = context.bind(AclBinding.class);
        // Counting the devices and reading the version is the whole check: more would take memory on every card.
        int devices = countDevices(acl);
        context.version(versionOf(acl));
        CallThreads threads = context.threads(CallThreads.UNLIMITED, 0);
        List<AclDriver> drivers = IntStream.range(0, devices)
                .mapToObj(index -> new AclDriver(acl, index, threads))
                .toList();
        context.onClose(() -> drivers.forEach(AclDriver::freePatterns));
        context.provide(Accelerator.class, new CheckedAccelerator(context, NAME, drivers));
    }

    private static int countDevices(AclBinding acl) {
        int[] count = new int[1];
        try {
            int status = acl.aclInit(null);
            if (status != AclBinding.ACL_ERROR_REPEAT_INITIALIZE) {
                acl.check("aclInit", status);
            }
            acl.check("aclrtGetDeviceCount", acl.aclrtGetDeviceCount(count));
        } catch (NativeCallException e) {
            throw noDevice("AscendCL reaches no card: " + e.getMessage());
        }
        if (count[0] < 1) {
            throw noDevice("AscendCL finds no card");
        }
        return count[0];
    }

    private static BackendUnavailableException noDevice(String message) {
        return new BackendUnavailableException(
                Finding.Code.NO_DEVICE,
                message,
                "check the driver with npu-smi info, the access to /dev/davinci*, and ASCEND_RT_VISIBLE_DEVICES");
    }

    private static LibraryVersion versionOf(AclBinding acl) {
        Optional<LibraryVersion> ofPackage =
                acl.hasPackageVersions() ? Cann.version(acl::aclsysGetVersionStr, "runtime") : Optional.empty();
        return ofPackage.or(() -> deprecatedVersionOf(acl)).orElseGet(() -> {
            int[] major = new int[1];
            int[] minor = new int[1];
            int[] patch = new int[1];
            acl.check("aclrtGetVersion", acl.aclrtGetVersion(major, minor, patch));
            return new LibraryVersion(major[0] + "." + minor[0] + "." + patch[0]);
        });
    }

    private static Optional<LibraryVersion> deprecatedVersionOf(AclBinding acl) {
        var found = new AclBinding.aclCANNPackageVersion[1];
        return acl.hasCannVersion()
                        && acl.aclsysGetCANNVersion(AclBinding.ACL_PKG_NAME_RUNTIME, found) == AclBinding.ACL_SUCCESS
                ? Optional.of(new LibraryVersion(found[0].version()))
                : Optional.empty();
    }
}
