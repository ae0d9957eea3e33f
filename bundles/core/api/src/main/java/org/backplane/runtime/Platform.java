package org.backplane.runtime;

import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;

/** The hosts that native backends run on, and all that differs between them. */
public enum Platform {
    // ELF machines: elf.h. System call numbers: asm/unistd_64.h and asm-generic/unistd.h.
    LINUX_X86_64("x86_64", 62, 324),
    LINUX_AARCH64("aarch64", 183, 283),
    WINDOWS_X86_64("x86_64", 0, 0);

    private final String processor;
    private final int elfMachine;
    private final int membarrier;

    Platform(String processor, int elfMachine, int membarrier) {
        this.processor = processor;
        this.elfMachine = elfMachine;
        this.membarrier = membarrier;
    }

    /** Returns this host's platform, or nothing where native backends do not run. */
    public static Optional<Platform> current() {
        String system = System.getProperty("os.name", "");
        Platform platform =
                switch (system.replaceFirst("^Windows.*", "Windows") + " " + System.getProperty("os.arch")) {
                    case "Linux amd64", "Linux x86_64" -> LINUX_X86_64;
                    case "Linux aarch64" -> LINUX_AARCH64;
                    case "Windows amd64" -> WINDOWS_X86_64;
                    default -> null;
                };
        return Optional.ofNullable(platform);
    }

    /**
     * Returns this host's platform.
     *
     * @throws BackendUnavailableException with {@code UNSUPPORTED_OS}
     */
    public static Platform require() {
        return current().orElseThrow(Platform::unsupported);
    }

    /** Returns the refusal to load a native library on a host that has no platform. */
    public static BackendUnavailableException unsupported() {
        return new BackendUnavailableException(
                Finding.Code.UNSUPPORTED_OS,
                "native backends need Linux on x86-64 or aarch64, or Windows on x86-64, and this is %s on %s"
                        .formatted(System.getProperty("os.name"), System.getProperty("os.arch")),
                "run on one of those, or use a backend written in Java");
    }

    public boolean isLinux() {
        return this != WINDOWS_X86_64;
    }

    /** Returns what a library must be built for, apart from the processor. */
    public String system() {
        return isLinux() ? "64-bit Linux with glibc" : "64-bit Windows";
    }

    /** Returns the folder in which a bundle carries its libraries for this platform. */
    public String bundleFolder() {
        return (isLinux() ? "native/linux-" : "native/windows-") + processor + "/";
    }

    /** Returns the name of Debian's library folders. */
    public String multiarch() {
        return processor + "-linux-gnu";
    }

    public int elfMachine() {
        return elfMachine;
    }

    int membarrier() {
        return membarrier;
    }
}
