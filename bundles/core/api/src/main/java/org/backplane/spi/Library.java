package org.backplane.spi;

import static java.util.Objects.requireNonNull;

import java.util.List;

/**
 * The main library of a native backend. It is immutable.
 *
 * <p>A bundle carries a library by having it under one of these names in {@code native/linux-x86_64/} or
 * {@code native/linux-aarch64/}. That folder is then loaded from a private copy.
 */
public final class Library {
    /** What may happen to a library once its generation has ended. */
    public enum Lifetime {
        /** It stays mapped, and another file may be loaded beside it. The default, as it is always safe. */
        RESIDENT,
        /** It is unmapped. It must leave no thread, signal handler or callback behind. */
        UNLOADABLE,
        /** It stays mapped, later generations attach to it, and another file is refused with {@code NEEDS_RESTART}. */
        ONCE_PER_PROCESS
    }

    private final List<String> names;
    private final Lifetime lifetime;
    private final List<String> preloads;
    private final List<String> wheelFolders;
    private final String installHint;

    private Library(
            List<String> names,
            Lifetime lifetime,
            List<String> preloads,
            List<String> wheelFolders,
            String installHint) {
        this.names = names;
        this.lifetime = lifetime;
        this.preloads = preloads;
        this.wheelFolders = wheelFolders;
        this.installHint = installHint;
    }

    /**
     * Names the library by its file names, best first, such as {@code libnvrtc.so.13} and {@code libnvrtc.so.12}.
     *
     * @throws IllegalArgumentException if there is no name, or one is a path
     */
    public static Library named(String... names) {
        if (names.length == 0) {
            throw new IllegalArgumentException("a library needs a file name, such as libz.so.1");
        }
        return new Library(fileNames(names), Lifetime.RESIDENT, List.of(), List.of(), "install " + names[0]);
    }

    private static List<String> fileNames(String[] names) {
        for (String name : names) {
            if (name.isBlank() || name.contains("/")) {
                throw new IllegalArgumentException("'" + name + "' is not a file name such as libz.so.1");
            }
        }
        return List.of(names);
    }

    public Library withLifetime(Lifetime lifetime) {
        return new Library(names, requireNonNull(lifetime, "lifetime"), preloads, wheelFolders, installHint);
    }

    /** Sets libraries to open first where they lie beside the main one, for an install that has no run path. */
    public Library withPreloads(String... fileNames) {
        return new Library(names, lifetime, fileNames(fileNames), wheelFolders, installHint);
    }

    /** Sets the folders below {@code site-packages} in which Python wheels install the library. */
    public Library withWheelFolders(String... folders) {
        return new Library(names, lifetime, preloads, List.of(folders), installHint);
    }

    /** Sets the fix for a missing library, such as {@code "install zlib (apt install zlib1g)"}. */
    public Library withInstallHint(String hint) {
        return new Library(names, lifetime, preloads, wheelFolders, requireNonNull(hint, "hint"));
    }

    public List<String> names() {
        return names;
    }

    public Lifetime lifetime() {
        return lifetime;
    }

    public List<String> preloads() {
        return preloads;
    }

    public List<String> wheelFolders() {
        return wheelFolders;
    }

    public String installHint() {
        return installHint;
    }
}
