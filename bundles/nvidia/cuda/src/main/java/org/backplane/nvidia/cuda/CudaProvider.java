package org.backplane.nvidia.cuda;

import java.util.ArrayList;
import java.util.List;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.device.Accelerator;
import org.backplane.device.spi.CheckedAccelerator;
import org.backplane.nvidia.Cuda;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code cuda} backend. */
@Component
public final class CudaProvider implements BackendProvider {
    private static final String INSTALL =
            "install NVIDIA's driver, release 525 or newer; in a container, run it with --gpus all";
    private static final int OLDEST_MAJOR = 12;

    /** Loading PTX runs the driver's compiler, which recurses on its caller's stack as NVRTC does. */
    private static final long STACK_BYTES = 64L << 20;

    @Override
    public Declaration declare() {
        return Declaration.of(Cuda.BACKEND, Accelerator.class, Cuda.class)
                .withRanking(100)
                .withLibrary(Library.named("libcuda.so.1", "nvcuda.dll")
                        .withInstallFolders("/usr/local/nvidia", "/usr/lib/wsl", "/run/opengl-driver")
                        .withLifetime(Library.Lifetime.ONCE_PER_PROCESS)
                        .withDevice()
                        .withInstallHint(INSTALL));
    }

    @Override
    public void open(BackendContext context) {
        Statuses statuses = new Statuses(context.bind(StartBinding.class), context::replaceWorker);
        LibraryVersion version = versionOf(statuses);
        int count = start(statuses);
        Driver driver = new Driver(
                statuses,
                context.bind(DeviceBinding.class),
                context.bind(MemoryBinding.class),
                context.bind(ModuleBinding.class),
                context.bind(GraphBinding.class),
                context.threads(CallThreads.UNLIMITED, STACK_BYTES));
        List<CudaDevice> devices = new ArrayList<>();
        for (int ordinal = 0; ordinal < count; ordinal++) {
            PrimaryContext primary = new PrimaryContext(driver, ordinal);
            context.onClose(primary);
            CudaDevice device = new CudaDevice(primary);
            devices.add(device);
            context.feature("sm_" + device.architecture());
            context.check(device::properties);
        }
        CheckedAccelerator accelerator = new CheckedAccelerator(context, Cuda.BACKEND, devices);
        context.provide(Accelerator.class, accelerator);
        context.provide(Cuda.class, new CheckedCuda(context, accelerator, devices, statuses, version));
    }

    private static LibraryVersion versionOf(Statuses statuses) {
        explain(statuses, "cuDriverGetVersion", statuses.driver().cuDriverGetVersion(new int[1]));
        LibraryVersion version = statuses.driver().version();
        if (version.major() < OLDEST_MAJOR) {
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    "this driver is for CUDA " + version + ", and the backend needs " + OLDEST_MAJOR + ".0 or newer",
                    INSTALL);
        }
        return version;
    }

    /** Returns how many devices there are. It makes no context, so the devices that nobody uses cost no memory. */
    private static int start(Statuses statuses) {
        int[] count = new int[1];
        explain(statuses, "cuInit", statuses.driver().cuInit(0));
        explain(statuses, "cuDeviceGetCount", statuses.driver().cuDeviceGetCount(count));
        if (count[0] == 0) {
            throw noDevice();
        }
        return count[0];
    }

    private static void explain(Statuses statuses, String function, int status) {
        switch (status) {
            case StartBinding.CUDA_ERROR_STUB_LIBRARY ->
                throw new BackendUnavailableException(
                        Finding.Code.STUB_LIBRARY,
                        "this libcuda is the toolkit's link-time stub, and not the driver",
                        "take its folder off the search path, and " + INSTALL);
            case StartBinding.CUDA_ERROR_NO_DEVICE -> throw noDevice();
            case StartBinding.CUDA_ERROR_SYSTEM_NOT_READY ->
                throw new BackendUnavailableException(
                        Finding.Code.NO_DEVICE,
                        "the CUDA driver waits for one of its daemons: " + statuses.describe(status),
                        "on a host with NVSwitch, start nvidia-fabricmanager; then run backend:reload cuda");
            case StartBinding.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
                    StartBinding.CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE ->
                throw new BackendUnavailableException(
                        Finding.Code.VERSION_MISMATCH,
                        "this libcuda does not match NVIDIA's kernel module: " + statuses.describe(status),
                        "reboot if the driver was upgraded, or take a cuda-compat folder off the search path");
            default -> statuses.check(function, status);
        }
    }

    private static BackendUnavailableException noDevice() {
        String visible = System.getenv("CUDA_VISIBLE_DEVICES");
        return new BackendUnavailableException(
                Finding.Code.NO_DEVICE,
                "the CUDA driver finds no device"
                        + (visible == null ? "" : ", with CUDA_VISIBLE_DEVICES='" + visible + "'"),
                "check that nvidia-smi lists a card, then run backend:reload cuda");
    }
}
