package org.backplane.loader;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;

/** Turns a failure to load into a finding that keeps the system's text. */
final class LoadFailures {
    private record Cause(String pattern, Finding.Code code, String fix) {}

    /** By the wording of glibc, first match first. */
    private static final List<Cause> CAUSES = List.of(
            new Cause(
                    "static TLS",
                    Finding.Code.NO_THREAD_STORAGE,
                    "start the JVM with GLIBC_TUNABLES=glibc.rtld.optional_static_tls=BYTES, where BYTES is more than the library's thread-local data"),
            new Cause(
                    "cannot enable executable stack",
                    Finding.Code.NOT_PERMITTED,
                    "run patchelf --clear-execstack on it, or start the JVM with GLIBC_TUNABLES=glibc.rtld.execstack=2"),
            new Cause(
                    "undefined symbol",
                    Finding.Code.UNDEFINED_SYMBOL,
                    "install the matching release of the library that defines this symbol"),
            new Cause(
                    "version `.*' not found",
                    Finding.Code.VERSION_MISMATCH,
                    "update the library that is too old, or use a build for this system"),
            new Cause(
                    "wrong ELF class|ELF file (OS ABI|data encoding)",
                    Finding.Code.WRONG_PLATFORM,
                    "install the build for this processor and system"),
            new Cause(
                    "not (page-|properly )aligned",
                    Finding.Code.WRONG_PLATFORM,
                    "it is built for smaller memory pages than this host's: link it with -Wl,-z,max-page-size=65536"),
            new Cause(
                    "Permission denied|Operation not permitted|failed to map segment",
                    Finding.Code.NOT_PERMITTED,
                    "make it readable, on a file system that is not mounted noexec"),
            new Cause(
                    "cannot open shared object file",
                    Finding.Code.MISSING_DEPENDENCY,
                    "install the missing library, or add its folder to LD_LIBRARY_PATH"));

    private LoadFailures() {}

    /** Explains what {@code dlopen} said of a name or path. */
    static BackendUnavailableException ofLinker(String name, String text) {
        String message = text.startsWith(name + ": ") ? text : "cannot load " + name + ": " + text;
        if (text.startsWith(name + ": cannot open shared object file: No such file")) {
            // glibc passes over a file for another processor as if it were not there.
            return name.contains("/")
                    ? new BackendUnavailableException(
                            Finding.Code.WRONG_PLATFORM,
                            name + " is for another processor: " + text,
                            "install the build for " + System.getProperty("os.arch"))
                    : new BackendUnavailableException(
                            Finding.Code.NOT_FOUND, message, "install it, or add its folder to LD_LIBRARY_PATH");
        }
        return CAUSES.stream()
                .filter(cause -> Pattern.compile(cause.pattern()).matcher(text).find())
                .findFirst()
                .map(cause -> new BackendUnavailableException(cause.code(), message, cause.fix()))
                .orElseGet(() -> new BackendUnavailableException(
                        Finding.Code.NOT_A_LIBRARY, message, "give the path of a shared library, or install it again"));
    }

    static BackendUnavailableException ofFile(Path file, IOException failure) {
        return failure instanceof AccessDeniedException
                ? new BackendUnavailableException(
                        Finding.Code.NOT_PERMITTED,
                        "no permission to reach " + file,
                        "give this user access to its folders")
                : new BackendUnavailableException(Finding.Code.NOT_FOUND, file + " does not exist", "check the path");
    }

    static BackendUnavailableException notRegular(Path file) {
        return new BackendUnavailableException(
                Finding.Code.NOT_A_LIBRARY, file + " is a folder, pipe or device", "give the path of a shared library");
    }

    static BackendUnavailableException nativeAccessDenied(IllegalCallerException failure) {
        return new BackendUnavailableException(
                Finding.Code.NOT_PERMITTED,
                "this JVM denies native access: " + failure.getMessage(),
                "start it with --enable-native-access=ALL-UNNAMED");
    }
}
