package org.backplane.spi;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The main library of a native backend. It is immutable.
 *
 * <p>A bundle carries a library by having it under one of these names in {@code native/linux-x86_64/},
 * {@code native/linux-aarch64/} or {@code native/windows-x86_64/}. That folder is then loaded from a private copy.
 */
public final class Library {
    /** What may happen to a library once its generation has ended. */
    public enum Lifetime {
        /** It stays mapped, and another file may be loaded beside it. The default, as it is always safe. */
        RESIDENT,
        /** It is unmapped, if its imports show that it leaves no thread, signal handler or callback behind, or the backend
         * {@linkplain #withHarmlessImports vouches} for those that could. */
        UNLOADABLE,
        /** It stays mapped, later generations attach to it, and another file is refused with {@code NEEDS_RESTART}. */
        ONCE_PER_PROCESS
    }

    private record Search(
            List<String> variables, List<String> wheelFolders, List<String> installFolders, List<String> relatives) {}

    private record Preparation(
            Map<String, String> environment,
            Map<String, String> renamedImports,
            boolean global,
            Set<String> harmlessImports) {}

    private final List<String> names;
    private final Lifetime lifetime;
    private final boolean usesDevice;
    private final String installHint;
    private final Search search;
    private final Preparation preparation;

    private Library(
            List<String> names,
            Lifetime lifetime,
            boolean usesDevice,
            String installHint,
            Search search,
            Preparation preparation) {
        this.preparation = preparation;
        this.names = names;
        this.lifetime = lifetime;
        this.usesDevice = usesDevice;
        this.installHint = installHint;
        this.search = search;
    }

    /**
     * Names the library by its file names, best first, such as {@code libnvrtc.so.13} and {@code libnvrtc.so.12}.
     * Those that end in {@code .dll} count on Windows, and the others elsewhere. With no name for this system, the
     * backend is a stub with {@code UNSUPPORTED_OS}.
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
                "install " + fileNames(names).stream().findFirst().orElse(names[0]),
                new Search(List.of(), List.of(), List.of(), List.of()),
                new Preparation(Map.of(), Map.of(), false, Set.of()));
    }

    /**
     * Returns the first of a file's names that counts on this system, as in {@link #named}.
     *
     * @throws IllegalArgumentException if none does
     */
    public static String nameHere(String... names) {
        return fileNames(names).stream()
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("none of " + List.of(names) + " is for this system"));
    }

    private static boolean isDll(String name) {
        return name.toLowerCase(Locale.ROOT).endsWith(".dll");
    }

    private static List<String> fileNames(String[] names) {
        for (String name : names) {
            if (name.isBlank() || name.contains("/") || name.contains("\\")) {
                throw new IllegalArgumentException("'" + name + "' is not a file name such as libz.so.1");
            }
        }
        return Stream.of(names)
                .filter(name -> isDll(name) == isDll(System.mapLibraryName("any")))
                .toList();
    }

    public Library withLifetime(Lifetime lifetime) {
        return new Library(names, requireNonNull(lifetime, "lifetime"), usesDevice, installHint, search, preparation);
    }

    /** Says that its check depends on a device. It is then probed at every load, as devices come and go. */
    public Library withDevice() {
        return new Library(names, lifetime, true, installHint, search, preparation);
    }

    /** Sets the fix for a missing library, such as {@code "install zlib (apt install zlib1g)"}. */
    public Library withInstallHint(String hint) {
        return new Library(names, lifetime, usesDevice, requireNonNull(hint, "hint"), search, preparation);
    }

    /** Sets the vendor's environment variables that name an install, such as {@code CUDA_HOME}. */
    public Library withVariables(String... variables) {
        return with(new Search(List.of(variables), wheelFolders(), installFolders(), relatives()));
    }

    /** Sets the folders below {@code site-packages} in which wheels install it. A name may have one {@code *}. */
    public Library withWheelFolders(String... folders) {
        return with(new Search(variables(), List.of(folders), installFolders(), relatives()));
    }

    /**
     * Sets its usual install prefixes, such as {@code /usr/local/cuda-*}. Of several matches the newest comes first. One
     * for Windows starts with a variable, as {@code %ProgramFiles%/Acme/v*} does.
     */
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

    /**
     * Adds a variable that is set before the library opens, in the probe and in this JVM. A value that the user has set
     * wins, even an empty one. The variable stays set for all native code, and {@link System#getenv} may not show it.
     *
     * @throws IllegalArgumentException if the name is not a variable's, or the value has a NUL character
     */
    public Library withEnvironment(String name, String value) {
        if (!name.matches("\\w+") || value.indexOf('\0') >= 0) {
            throw new IllegalArgumentException(
                    "cannot set '" + name + "': use letters, digits and _ in the name, and no NUL in the value");
        }
        return with(new Preparation(plus(environment(), name, value), renamedImports(), isGlobal(), harmlessImports()));
    }

    /**
     * Loads a private copy in which one function is called in place of another, such as {@code getpid} for
     * {@code signal}. Both must have the same symbol version.
     *
     * @throws IllegalArgumentException if the replacement's name is the longer one, or either is not a C name
     */
    public Library withRenamedImport(String name, String replacement) {
        if (!name.matches("\\w+") || !replacement.matches("\\w+") || replacement.length() > name.length()) {
            throw new IllegalArgumentException(
                    "cannot rename '" + name + "' to '" + replacement + "': choose a C name that is no longer");
        }
        return with(new Preparation(
                environment(), plus(renamedImports(), name, replacement), isGlobal(), harmlessImports()));
    }

    /** Offers its symbols to every library that is loaded later, as {@code RTLD_GLOBAL} does. */
    public Library withGlobalSymbols() {
        return with(new Preparation(environment(), renamedImports(), true, harmlessImports()));
    }

    /**
     * Vouches for functions that the library or its dependencies import, such as {@code pthread_create}: once the backend's
     * calls and threads have ended, nothing that they started or registered is left. Without this an import that could
     * leave something behind keeps an {@link Lifetime#UNLOADABLE} library mapped.
     */
    public Library withHarmlessImports(String... functions) {
        return with(new Preparation(environment(), renamedImports(), isGlobal(), Set.copyOf(List.of(functions))));
    }

    private static Map<String, String> plus(Map<String, String> map, String key, String value) {
        Map<String, String> all = new TreeMap<>(map);
        all.put(key, value);
        return Collections.unmodifiableMap(all);
    }

    private Library with(Preparation other) {
        return new Library(names, lifetime, usesDevice, installHint, search, other);
    }

    private Library with(Search other) {
        return new Library(names, lifetime, usesDevice, installHint, other, preparation);
    }

    /** Returns the names that count on this system. */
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

    public Map<String, String> environment() {
        return preparation.environment();
    }

    public Map<String, String> renamedImports() {
        return preparation.renamedImports();
    }

    public Set<String> harmlessImports() {
        return preparation.harmlessImports();
    }

    public boolean isGlobal() {
        return preparation.global();
    }

    public String installHint() {
        return installHint;
    }
}
