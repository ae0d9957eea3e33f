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

    private record Search(
            List<String> variables, List<String> wheelFolders, List<String> installFolders, List<String> relatives) {}

    private final List<String> names;
    private final Lifetime lifetime;
    private final boolean usesDevice;
    private final String installHint;
    private final Search search;

    private Library(List<String> names, Lifetime lifetime, boolean usesDevice, String installHint, Search search) {
        this.names = names;
        this.lifetime = lifetime;
        this.usesDevice = usesDevice;
        this.installHint = installHint;
        this.search = search;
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
        return new Library(
                fileNames(names),
                Lifetime.RESIDENT,
                false,
                "install " + names[0],
                new Search(List.of(), List.of(), List.of(), List.of()));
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
        return new Library(names, requireNonNull(lifetime, "lifetime"), usesDevice, installHint, search);
    }

    /** Says that its check depends on a device. It is then probed at every load, as devices come and go. */
    public Library withDevice() {
        return new Library(names, lifetime, true, installHint, search);
    }

    /** Sets the fix for a missing library, such as {@code "install zlib (apt install zlib1g)"}. */
    public Library withInstallHint(String hint) {
        return new Library(names, lifetime, usesDevice, requireNonNull(hint, "hint"), search);
    }

    /** Sets the vendor's environment variables that name an install, such as {@code CUDA_HOME}. */
    public Library withVariables(String... variables) {
        return with(new Search(List.of(variables), wheelFolders(), installFolders(), relatives()));
    }

    /** Sets the folders below {@code site-packages} in which wheels install it. A name may have one {@code *}. */
    public Library withWheelFolders(String... folders) {
        return with(new Search(variables(), List.of(folders), installFolders(), relatives()));
    }

    /** Sets its usual install prefixes, such as {@code /usr/local/cuda-*}. Of several matches the newest comes first. */
    public Library withInstallFolders(String... folders) {
        return with(new Search(variables(), wheelFolders(), List.of(folders), relatives()));
    }

    /**
     * Sets the file names of the other libraries in its family, which must share its major version. The first install
     * that has any of them decides that version for all, so give each member the same places to search.
     */
    public Library withRelatives(String... fileNames) {
        return with(new Search(variables(), wheelFolders(), installFolders(), fileNames(fileNames)));
    }

    private Library with(Search other) {
        return new Library(names, lifetime, usesDevice, installHint, other);
    }

    public List<String> names() {
        return names;
    }

    public Lifetime lifetime() {
        return lifetime;
    }

    public boolean usesDevice() {
        return usesDevice;
    }

    public List<String> variables() {
        return search.variables();
    }

    public List<String> wheelFolders() {
        return search.wheelFolders();
    }

    public List<String> installFolders() {
        return search.installFolders();
    }

    public List<String> relatives() {
        return search.relatives();
    }

    public String installHint() {
        return installHint;
    }
}
