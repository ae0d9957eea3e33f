package org.backplane.windows.pe;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The folders in which a DLL's dependencies may be, after its own.
 *
 * @param program the JDK's {@code bin}
 * @param system {@code System32}
 * @param path the absolute entries of {@code PATH}
 */
public record DllSearchPath(Path program, Path system, List<Path> path) {
    /** Names that Windows maps to its own DLLs by a table, so that no file has them. */
    private static final Pattern API_SET = Pattern.compile("(?i)(api|ext)-ms-.*");

    private static final Pattern C_RUNTIME =
            Pattern.compile("(?i)(ucrtbase|msvcrt|vcruntime\\d+\\w*|msvcp\\d+\\w*|api-ms-win-crt-[\\w-]+)\\.dll");

    static boolean isApiSet(String name) {
        return API_SET.matcher(name).matches();
    }

    /** Returns whether a DLL is the runtime of C or C++, of which a process uses one copy for all. */
    static boolean isCRuntime(String name) {
        return C_RUNTIME.matcher(name).matches();
    }

    /** Returns whether a file is part of Windows, of the JVM, or of the runtime of C or C++. */
    public boolean isShared(Path file) {
        return file.startsWith(system) || file.startsWith(program) || isCRuntime(String.valueOf(file.getFileName()));
    }
}
