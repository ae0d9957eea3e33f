package org.backplane.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.linux.elf.StubLibrary;
import org.backplane.runtime.Log;
import org.backplane.runtime.Platform;

/**
 * Prepares the JVM for a library that asks for an executable stack.
 *
 * <p>glibc answers that by changing the protection of every thread's stack, which removes the JVM's guard pages, so a
 * stack overflow would crash. The JVM puts them back, at a safepoint, only for a library that it loads itself. So it is
 * given an empty one that asks for the same. Stacks stay executable from then on, and glibc never touches them again.
 */
final class ExecutableStacks {
    private static boolean allowed;

    private ExecutableStacks() {}

    @SuppressWarnings("restricted")
    static synchronized void allow(String library, CacheFolder cache) {
        if (allowed) {
            return;
        }
        try (CacheFolder.Scratch scratch = cache.scratch(CacheFolder.COPIES);
                Arena arena = Arena.ofConfined()) {
            Log.warn(library
                    + " asks for an executable stack, so every thread gets one, and the JVM restores its stack guards"
                    + "\n  fix: link it with -z noexecstack, unless it needs that");
            SymbolLookup.libraryLookup(
                    Files.write(
                            scratch.folder().resolve("stack-guard-repair.so"),
                            StubLibrary.askingForExecutableStack(Platform.require())),
                    arena);
            allowed = true;
        } catch (IOException | IllegalArgumentException e) {
            throw new BackendUnavailableException(
                    Finding.Code.NOT_PERMITTED,
                    library + " asks for an executable stack, and the JVM cannot be prepared for that: "
                            + e.getMessage(),
                    "run patchelf --clear-execstack on it, or give backplane.cache free space on a file system that is not mounted noexec");
        }
    }
}
