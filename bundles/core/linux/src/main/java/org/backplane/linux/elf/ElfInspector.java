package org.backplane.linux.elf;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.backplane.engine.binary.FileKinds;
import org.backplane.engine.platform.LoadedFile;
import org.backplane.runtime.Platform;
import org.jspecify.annotations.Nullable;

/** Walks one library's dependency tree breadth first, as glibc does, and collects every fault on the way. */
public final class ElfInspector {
    private static final int MOST_FILES = 1000;
    private static final int MOST_FINDINGS = 100;
    private static final int MOST_SCRIPTS = 8;
    /** A process has one copy of each of these, which only has to offer the symbol versions that are needed. */
    private static final Pattern SHARED_RUNTIME = Pattern.compile(
            "(ld-linux[\\w-]*|lib(c|m|dl|rt|pthread|util|resolv|stdc\\+\\+|gcc_s|gomp|atomic|z))\\.so[.\\d]*");

    /**
     * One library of the tree.
     *
     * @param path as the linker would open it, which decides {@code $ORIGIN}
     * @param own whether it belongs to the main library's install, and not to the system
     */
    private record Node(
            Path path, Path real, ElfFile elf, @Nullable Node parent, boolean own) {}

    private final Platform platform;
    private final SystemLibraries system;
    private final Function<String, Optional<LoadedFile>> loaded;
    private final FileAccess access = FileAccess.ofThisProcess();
    private final Set<Finding> findings = new LinkedHashSet<>();
    private final Map<String, Node> byName = new HashMap<>();
    private final SequencedMap<Path, Node> byFile = new LinkedHashMap<>();
    private final Map<Path, List<Node>> dependencies = new HashMap<>();
    private final Map<Path, DependencyTree.Preload> preloads = new HashMap<>();
    private final Deque<Node> queue = new ArrayDeque<>();
    private final Path given;

    private ElfInspector(
            Path given, Platform platform, SystemLibraries system, Function<String, Optional<LoadedFile>> loaded) {
        this.given = given;
        this.platform = platform;
        this.system = system;
        this.loaded = loaded;
    }

    /** Inspects a file. {@code loaded} gives the file that this process already has under a soname. */
    public static DependencyTree inspect(
            Path file, Platform platform, SystemLibraries system, Function<String, Optional<LoadedFile>> loaded) {
        return new ElfInspector(file, platform, system, loaded).run();
    }

    /** Returns whether a soname or file name is that of the C or C++ runtime, or of zlib. */
    public static boolean isSharedRuntime(String name) {
        return SHARED_RUNTIME.matcher(name).matches();
    }

    private DependencyTree run() {
        Path path = given;
        Node main;
        try {
            for (int scripts = 0; ; scripts++) {
                Optional<Path> next = followScript(path);
                if (next.isEmpty()) {
                    break;
                } else if (scripts == MOST_SCRIPTS) {
                    throw Fault.notALibrary("is a linker script that leads in a circle");
                }
                path = next.get();
            }
            main = read(access.check(path), null, true);
        } catch (Fault fault) {
            String subject =
                    path.equals(given) ? given.toString() : path + ", which the linker script " + given + " names,";
            return new DependencyTree(given, List.of(), List.of(), List.of(fault.about(subject)), Map.of());
        }
        add(main);
        while (!queue.isEmpty() && findings.size() < MOST_FINDINGS) {
            link(queue.poll());
        }
        List<DependencyTree.Preload> order = new ArrayList<>();
        dependenciesFirst(main, new HashSet<>(), order);
        Map<Path, ElfFile> parts = new LinkedHashMap<>();
        byFile.values().forEach(node -> addWithLoadedNeeds(node, parts));
        return new DependencyTree(main.real(), order, List.copyOf(byFile.keySet()), List.copyOf(findings), parts);
    }

    /** Linking stops at a library that is loaded, but what that needs can still keep pointers into this one. */
    private void addWithLoadedNeeds(Node node, Map<Path, ElfFile> parts) {
        if (parts.putIfAbsent(node.real(), node.elf()) != null || dependencies.containsKey(node.real())) {
            return;
        }
        for (String name : node.elf().needed()) {
            try {
                Optional<LoadedFile> need =
                        name.isEmpty() || isSharedRuntime(name) ? Optional.empty() : loaded.apply(name);
                if (need.isPresent()) {
                    addWithLoadedNeeds(read(need.get().path(), node, false), parts);
                }
            } catch (Fault replacedSinceItWasLoaded) {
                // Then it was inspected when it was loaded, if at all.
            }
        }
    }

    private Optional<Path> followScript(Path path) throws Fault {
        Path real = access.check(path);
        List<String> inputs;
        try (RandomAccessFile file = new RandomAccessFile(real.toFile(), "r")) {
            Bytes bytes = Bytes.of(file);
            inputs = FileKinds.isElf(bytes.upTo(0, 4)) ? List.of() : LinkerScript.inputs(bytes.upTo(0, FileKinds.HEAD));
        } catch (IOException e) {
            throw Fault.unreadable(e);
        }
        List<Path> places = inputs.stream()
                .flatMap(name -> Stream.concat(in(List.of(folderOf(real)), name).stream(), inSystem(name).stream()))
                .toList();
        return places.stream()
                .filter(Files::exists)
                .findFirst()
                .or(() -> places.stream().findFirst());
    }

    private Node read(Path path, @Nullable Node parent, boolean own) throws Fault {
        Path real = access.check(path);
        Node known = byFile.get(real);
        if (known != null) {
            return known;
        }
        try (RandomAccessFile file = new RandomAccessFile(real.toFile(), "r")) {
            Bytes bytes = Bytes.of(file);
            if (!FileKinds.isElf(bytes.upTo(0, 4))) {
                throw FileKinds.describe(bytes.upTo(0, FileKinds.HEAD));
            }
            return new Node(path, real, ElfParser.parse(bytes, platform, own), parent, own);
        } catch (IOException e) {
            throw Fault.unreadable(e);
        }
    }

    private void add(Node node) {
        if (byFile.putIfAbsent(node.real(), node) != null) {
            return;
        }
        node.elf().soname().ifPresent(soname -> byName.putIfAbsent(soname, node));
        node.elf()
                .pin()
                .ifPresent(
                        reason -> findings.add(
                                new Finding(
                                        Finding.Code.CANNOT_UNLOAD,
                                        node.real() + " " + reason + ", so it stays in memory once loaded",
                                        "nothing, unless it is swapped often; then build it with -fno-gnu-unique and without -z nodelete")));
        try {
            access.checkMount(node.real());
        } catch (Fault fault) {
            findings.add(fault.about(node.real()));
        }
        if (byFile.size() > MOST_FILES) {
            findings.add(Fault.notALibrary("has more than " + MOST_FILES + " dependencies")
                    .about(given));
        } else {
            queue.add(node);
        }
    }

    private void link(Node node) {
        List<Node> found = new ArrayList<>();
        dependencies.put(node.real(), found);
        for (String name : node.elf().needed()) {
            if (findings.size() >= MOST_FINDINGS) {
                return;
            }
            Optional.ofNullable(byName.get(name)).or(() -> resolve(name, node)).ifPresent(dependency -> {
                byName.putIfAbsent(name, dependency);
                found.add(dependency);
                checkVersions(node, name, dependency);
            });
        }
    }

    private Optional<Node> resolve(String name, Node needer) {
        boolean runtime = isSharedRuntime(name);
        Optional<LoadedFile> mapped = name.isEmpty() || name.contains("/") ? Optional.empty() : loaded.apply(name);
        List<Path> byRunPath = in(runPath(needer), name);
        List<Path> beside = needer.own() ? in(besideFolders(needer), name) : List.of();
        if (mapped.isPresent()) {
            if (!runtime) {
                Stream.concat(byRunPath.stream(), beside.stream())
                        .filter(Files::exists)
                        .findFirst()
                        .flatMap(own -> mapped.get().conflictWith(own, needer.real()))
                        .ifPresent(findings::add);
            }
            return mapped.filter(LoadedFile::onDisk).flatMap(file -> attach(name, file.path(), needer));
        }
        // The linker's order, except that the install's own copy comes before any of the system's.
        List<Path> byEnvironment = in(system.environment(), name);
        List<Path> linkers = new ArrayList<>(byRunPath);
        linkers.addAll(needer.elf().runpath().isPresent() ? 0 : linkers.size(), byEnvironment);
        linkers.addAll(inSystem(name));
        List<Path> places = (runtime ? Stream.of(linkers, beside) : Stream.of(byRunPath, beside, linkers))
                .flatMap(List::stream)
                .toList();
        Finding passedOver = null;
        for (Path place : places.stream()
                .filter(each -> Files.exists(each, LinkOption.NOFOLLOW_LINKS))
                .distinct()
                .toList()) {
            try {
                boolean ofInstall = needer.own() && (byRunPath.contains(place) || beside.contains(place));
                Node node = read(place, needer, ofInstall && !runtime && !isSystemFile(name, place));
                Optional<Path> linkersChoice =
                        linkers.stream().filter(Files::exists).findFirst();
                boolean elsewhere =
                        linkersChoice.filter(first -> isSame(first, place)).isEmpty();
                if ((elsewhere && (node.own() || linkersChoice.isEmpty())) || isInWorkingFolder(name, needer)) {
                    preload(name, node, needer);
                }
                add(node);
                return Optional.of(node);
            } catch (Fault fault) {
                Finding finding = fault.about(place + ", which " + needer.real() + " needs,");
                // The linker goes on past a file for another processor, or one that it cannot open, and no other.
                if (fault.code() == Finding.Code.NOT_A_LIBRARY || fault.code() == Finding.Code.TRUNCATED) {
                    findings.add(finding);
                    return Optional.empty();
                }
                passedOver = requireNonNullElse(passedOver, finding);
            }
        }
        findings.add(passedOver != null ? passedOver : missing(name, needer));
        return Optional.empty();
    }

    /** The linker binds to what is loaded and looks no further, and neither does this. */
    private Optional<Node> attach(String name, Path mapped, Node needer) {
        try {
            Node node = read(mapped, needer, false);
            byFile.putIfAbsent(node.real(), node);
            if (!isSharedRuntime(name)) {
                preload(name, node, needer); // For the probe, whose process does not have it.
            }
            return Optional.of(node);
        } catch (Fault replacedSinceItWasLoaded) {
            return Optional.empty();
        }
    }

    private void preload(String name, Node node, Node needer) {
        DependencyTree.Preload preload =
                preloads.computeIfAbsent(node.real(), file -> new DependencyTree.Preload(file, new TreeSet<>()));
        if (node.elf().soname().equals(Optional.of(name))) {
            return;
        }
        if (name.contains("/") || name.contains("$")) {
            findings.add(new Finding(
                    Finding.Code.MISSING_DEPENDENCY,
                    needer.real() + " needs " + name + ", which is a path, so the dynamic linker cannot be led to "
                            + node.real(),
                    "run patchelf --set-rpath '$ORIGIN' --replace-needed " + FileAccess.quoted(Path.of(name)) + " "
                            + FileAccess.quoted(node.real().getFileName()) + " " + FileAccess.quoted(needer.real())));
        } else {
            preload.otherNames().add(name);
        }
    }

    /** An empty or relative entry in a path makes the linker look there, and take a file that nothing has inspected. */
    private boolean isInWorkingFolder(String name, Node needer) {
        return Stream.of(
                        system.relative(),
                        needer.elf().rpath(),
                        needer.elf().runpath().orElse(List.of()))
                .flatMap(List::stream)
                .anyMatch(entry -> !entry.startsWith("/") && new File("./" + entry, name).exists());
    }

    private void checkVersions(Node needer, String name, Node dependency) {
        Set<String> defined = dependency.elf().definedVersions();
        List<String> lacking = needer.elf().neededVersions().getOrDefault(name, List.of()).stream()
                .filter(version -> !defined.contains(version))
                .toList();
        // The linker accepts a library that has no versions at all.
        if (!lacking.isEmpty() && !defined.isEmpty()) {
            findings.add(new Finding(
                    Finding.Code.VERSION_MISMATCH,
                    needer.real() + " needs " + String.join(", ", lacking) + " from " + name + ", and "
                            + dependency.real() + " is too old for that",
                    "update " + name
                            + ", start with a newer copy in LD_LIBRARY_PATH, or install a build for this system"));
        }
    }

    private static Finding missing(String name, Node needer) {
        if (name.startsWith("libc.musl") || name.equals("libc.so")) {
            return Fault.foreign("musl (Alpine) or Android, as it needs " + name)
                    .about(needer.real());
        }
        return new Finding(
                Finding.Code.MISSING_DEPENDENCY,
                needer.real() + " needs " + name
                        + ", which is not beside it, on its run path or on the system's library path",
                "install the package that has " + name + ", or copy it to "
                        + FileAccess.quoted(folderOf(needer.real())));
    }

    /** A run path serves its own library alone. Without one, the RPATH of every library above it counts too. */
    private List<Path> runPath(Node needer) {
        if (needer.elf().runpath().isPresent()) {
            return expand(needer.elf().runpath().get(), needer);
        }
        List<Path> folders = new ArrayList<>();
        for (Node node = needer; node != null; node = node.parent()) {
            folders.addAll(expand(node.elf().rpath(), node));
        }
        return folders;
    }

    private List<Path> expand(List<String> entries, Node owner) {
        String origin = folderOf(owner.path()).toString();
        String processor =
                platform.multiarch().substring(0, platform.multiarch().indexOf('-'));
        return SystemLibraries.absolute(entries.stream()
                .flatMap(entry -> Stream.of("lib/" + platform.multiarch(), "lib64")
                        .map(lib -> replace(entry, "LIB", lib))
                        .distinct())
                .map(entry -> replace(replace(entry, "PLATFORM", processor), "ORIGIN", origin)));
    }

    private static String replace(String entry, String token, String value) {
        return entry.replace("${" + token + "}", value).replace("$" + token, value);
    }

    /** An install made of links has its siblings beside the link, and not beside the file. */
    private List<Path> besideFolders(Node needer) {
        return Stream.of(needer.real(), needer.parent() == null ? given : needer.path())
                .map(ElfInspector::folderOf)
                .distinct()
                .toList();
    }

    private List<Path> inSystem(String name) {
        return Stream.concat(system.cached(name).stream(), in(system.defaults(), name).stream())
                .toList();
    }

    private boolean isSystemFile(String name, Path place) {
        return in(system.defaults(), name).stream().anyMatch(file -> isSame(file, place)) && !name.contains("/");
    }

    private static List<Path> in(List<Path> folders, String name) {
        return SystemLibraries.absolute(
                name.startsWith("/") ? Stream.of(name) : folders.stream().map(folder -> folder + "/" + name));
    }

    private static Path folderOf(Path file) {
        return requireNonNullElse(file.getParent(), file);
    }

    private static boolean isSame(Path first, Path second) {
        try {
            return Files.isSameFile(first, second);
        } catch (IOException missing) {
            return false;
        }
    }

    private void dependenciesFirst(Node node, Set<Path> seen, List<DependencyTree.Preload> order) {
        if (seen.add(node.real())) {
            dependencies.getOrDefault(node.real(), List.of()).forEach(each -> dependenciesFirst(each, seen, order));
            if (node.parent() != null && preloads.containsKey(node.real())) {
                order.add(preloads.get(node.real()));
            }
        }
    }
}
