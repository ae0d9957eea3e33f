package org.backplane.ascend.cann;

import java.lang.foreign.MemorySegment;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import org.backplane.api.LibraryVersion;
import org.backplane.runtime.Ffm;
import org.backplane.spi.Library;
import org.jspecify.annotations.Nullable;

/** What all of CANN's libraries have in common. */
public final class Cann {
    /** The size of the text that {@code aclsysGetVersionStr} writes. */
    private static final int ACL_PKG_VERSION_MAX_SIZE = 128;

    private static final List<String> RELEASES = List.of("cann", "ascend-toolkit/latest", "latest");

    private Cann() {}

    /** Declares a library in CANN's {@code lib64}. None is known to be safe to unload, or to load twice. */
    public static Library library(String... names) {
        return Library.named(names)
                .withVariables("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME")
                .withInstallFolders(installs())
                .withLifetime(Library.Lifetime.ONCE_PER_PROCESS)
                .withDevice()
                .withInstallHint("install the CANN toolkit and source its set_env.sh");
    }

    private static String[] installs() {
        List<String> folders = new ArrayList<>();
        absolute(System.getenv("ASCEND_OPP_PATH")).map(Path::getParent).ifPresent(root -> folders.add(root.toString()));
        List<Path> prefixes = new ArrayList<>(List.of(Path.of("/usr/local")));
        absolute(System.getenv("HOME"))
                .or(() -> absolute(System.getProperty("user.home")))
                .ifPresent(prefixes::add);
        for (Path prefix : prefixes) {
            RELEASES.forEach(release -> folders.add(prefix + "/Ascend/" + release));
        }
        return folders.toArray(String[]::new);
    }

    private static Optional<Path> absolute(@Nullable String text) {
        try {
            return Optional.ofNullable(text).map(String::strip).map(Path::of).filter(Path::isAbsolute);
        } catch (InvalidPathException _) {
            return Optional.empty(); // This JVM cannot name it, and so could not open it.
        }
    }

    /**
     * Returns the version of the first of CANN's packages that has one.
     *
     * @param aclsysGetVersionStr that function, which fills the array and returns 0
     */
    public static Optional<LibraryVersion> version(
            ToIntBiFunction<String, byte[]> aclsysGetVersionStr, String... packages) {
        for (String name : packages) {
            byte[] text = new byte[ACL_PKG_VERSION_MAX_SIZE];
            if (aclsysGetVersionStr.applyAsInt(name, text) == 0) {
                return Optional.of(new LibraryVersion(Ffm.readChars(MemorySegment.ofArray(text))));
            }
        }
        return Optional.empty();
    }
}
