package org.backplane.nvidia.kernels;

import java.util.Comparator;
import java.util.List;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.spi.CudaWheel;

/**
 * What code is compiled for, such as {@code sm_90a} or {@code compute_80}.
 *
 * @param cubin whether it is machine code, and not PTX
 * @param suffix {@code a} for the instructions of this one architecture, {@code f} for those of its family, or empty
 */
record CompileTarget(boolean cubin, int architecture, String suffix) {
    /** Hopper was the first architecture with instructions of its own. Each later one has some too. */
    private static final int FIRST_WITH_SUFFIX = 90;

    /** Reads a name that {@link Program} has checked. */
    static CompileTarget parse(String name) {
        String number = name.replaceAll("\\D", "");
        return new CompileTarget(
                name.startsWith("sm_"),
                Integer.parseInt(number),
                name.substring(name.indexOf(number) + number.length()));
    }

    /** Returns a cubin's target where NVRTC knows the device, and otherwise the newest PTX that the device can run. */
    static CompileTarget bestFor(int device, Nvrtc nvrtc) {
        List<Integer> known = nvrtc.architectures();
        if (known.contains(device)) {
            return new CompileTarget(true, device, device >= FIRST_WITH_SUFFIX ? "a" : "");
        }
        return known.stream()
                .filter(each -> each < device)
                .max(Comparator.naturalOrder())
                .map(newest -> new CompileTarget(false, newest, ""))
                .orElseThrow(() -> new BackendUnavailableException(
                        Finding.Code.VERSION_MISMATCH,
                        "NVRTC %s compiles for sm_%d and newer, and the device is sm_%d"
                                .formatted(nvrtc.version(), known.getFirst(), device),
                        "use NVRTC 12 (pip install nvidia-cuda-nvrtc-cu12)"));
    }

    boolean runsOn(int device) {
        if (suffix.equals("a")) {
            return device == architecture;
        }
        boolean boundToMajor = cubin || !suffix.isEmpty();
        return device >= architecture && (!boundToMajor || device / 10 == architecture / 10);
    }

    /** A driver runs the cubins of its major version, and compiles PTX that is no newer than itself. */
    void requireLoadable(LibraryVersion compiler, LibraryVersion driver, int device) {
        if (cubin ? compiler.major() > driver.major() : compiler.compareTo(driver) > 0) {
            String wheel = CudaWheel.NVRTC.nameFor(driver.major()) + (cubin ? "" : "=='" + driver + ".*'");
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    "a driver for CUDA %s cannot load what NVRTC %s makes for sm_%d"
                            .formatted(driver, compiler, device),
                    "use NVRTC %s (pip install %s), or upgrade the driver".formatted(driver, wheel));
        }
    }

    @Override
    public String toString() {
        return (cubin ? "sm_" : "compute_") + architecture + suffix;
    }
}
