package org.backplane.windows.pe;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.engine.binary.Fault;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.LoadedFile;

/**
 * Walks one DLL's dependency tree, and collects every fault on the way. Windows itself reports only that some module or
 * some function is missing.
 *
 * <p>It binds an import to the loaded DLL of that name before it searches. So opening the dependencies by their paths, each
 * before those that need it, makes it use exactly the files that were inspected. The system's own DLLs are not walked.
 */
public final class DllInspector {
    private static final int MOST_FILES = 1000;
    private static final int MOST_FINDINGS = 100;
    private static final int MOST_NAMED = 8;
    private static final Pattern FILE_NAME = Pattern.compile("[^\\\\/:*?\"<>|\\p{Cntrl}]*[^\\\\/:*?\"<>|\\p{Cntrl} ]");

    private record Dll(Path real, PeFile pe) {}

    private final DllSearchPath search;
    private final Function<String, Optional<LoadedFile>> loaded;
    private final Set<Finding> findings = new LinkedHashSet<>();

    /** By name in lower case. A name with no file here is the system's, or has a finding. */
    private final Map<String, Optional<Dll>> byName = new HashMap<>();

    /** The files of the install, with each before those that need it. */
    private final Map<Path, PeFile> order = new LinkedHashMap<>();

    private final Set<Path> walked = new LinkedHashSet<>();

    private DllInspector(DllSearchPath search, Function<String, Optional<LoadedFile>> loaded) {
        this.search = search;
        this.loaded = loaded;
    }

    /** Inspects a file. {@code loaded} gives the DLL that this process already has under a name. */
    public static Inspection inspect(Path file, DllSearchPath search, Function<String, Optional<LoadedFile>> loaded) {
        return new DllInspector(search, loaded).run(file);
    }

    private Inspection run(Path given) {
        try {
            Dll main = read(given);
            byName.put(keyOf(String.valueOf(main.real().getFileName())), Optional.of(main));
            walk(main, foldersOf(given, main.real()));
            return new DllTree(main.real(), order, List.copyOf(findings));
        } catch (Fault fault) {
            return new DllTree(given, Map.of(), List.of(fault.about(given)));
        }
    }

    private static Dll read(Path path) throws Fault {
        Path real = PeParser.realFile(path);
        return new Dll(real, PeParser.parse(real));
    }

    private static String keyOf(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** A private copy's neighbours are beside its source, and a link's are beside the link or the file. */
    private static List<Path> foldersOf(Path path, Path real) {
        return Stream.of(real, CopyOrigin.pathOf(real), path.toAbsolutePath())
                .flatMap(file -> Stream.ofNullable(file.getParent()))
                .distinct()
                .toList();
    }

    /** {@code beside} is the folders of this DLL and of those that have led to it, nearest first. */
    private void walk(Dll dll, List<Path> beside) {
        if (!walked.add(dll.real())) {
            return;
        }
        if (walked.size() > MOST_FILES) {
            findings.add(Fault.notALibrary("has more than " + MOST_FILES + " dependencies")
                    .about(walked.iterator().next()));
            return;
        }
        for (PeFile.Dependency need : dll.pe().dependencies()) {
            if (findings.size() >= MOST_FINDINGS || DllSearchPath.isApiSet(need.name())) {
                continue;
            }
            Optional<Dll> found = byName.computeIfAbsent(keyOf(need.name()), _ -> resolve(need.name(), dll, beside));
            if (found.isPresent()) {
                Path file = found.get().real();
                checkImports(dll, need, found.get());
                if (!file.startsWith(search.program())) {
                    walk(
                            found.get(),
                            Stream.concat(foldersOf(file, file).stream(), beside.stream())
                                    .distinct()
                                    .toList());
                }
            }
        }
        order.put(dll.real(), dll.pe());
    }

    private Optional<Dll> resolve(String name, Dll needer, List<Path> beside) {
        if (!FILE_NAME.matcher(name).matches()) {
            findings.add(Fault.damaged("it imports from '" + name + "', which is not a file's name")
                    .about(needer.real()));
            return Optional.empty();
        }
        Optional<Path> own = first(beside, name);
        Optional<LoadedFile> mapped = loaded.apply(name);
        if (mapped.isPresent() && !search.isShared(mapped.get().path())) {
            own.flatMap(file -> mapped.get().conflictWith(file, needer.real())).ifPresent(findings::add);
        }
        Optional<Path> file = mapped.isPresent()
                ? mapped.filter(LoadedFile::onDisk).map(LoadedFile::path)
                : own.or(() -> first(List.of(search.program(), search.system()), name))
                        .or(() -> first(search.path(), name));
        if (file.isEmpty() && mapped.isEmpty()) {
            findings.add(missing(name, needer.real()));
        }
        try {
            return file.isEmpty() || file.get().startsWith(search.system())
                    ? Optional.empty()
                    : Optional.of(read(file.get()));
        } catch (Fault fault) {
            findings.add(fault.about(file.orElseThrow() + ", which " + needer.real() + " needs,"));
            return Optional.empty();
        }
    }

    private static Optional<Path> first(List<Path> folders, String name) {
        return folders.stream()
                .map(folder -> new File(folder.toFile(), name))
                .filter(File::exists)
                .map(File::toPath)
                .findFirst();
    }

    private static Finding missing(String name, Path needer) {
        Path known = CopyOrigin.pathOf(needer);
        return new Finding(
                Finding.Code.MISSING_DEPENDENCY,
                needer + " needs " + name + ", which is not beside it, in the system's folder or on PATH",
                DllSearchPath.isCRuntime(name)
                        ? "install Microsoft's Visual C++ Redistributable, or use a build that is not for debugging"
                        : "install the package that has " + name + ", or copy it to " + known.getParent());
    }

    private void checkImports(Dll needer, PeFile.Dependency need, Dll dependency) {
        List<String> lacking = new ArrayList<>();
        for (PeFile.Import each : need.imports()) {
            if (!each.name().startsWith(PeFile.Import.BY_NUMBER)
                    && !dependency.pe().exports().containsKey(each.name())) {
                lacking.add(each.name());
            }
        }
        if (!lacking.isEmpty()) {
            String more = lacking.size() > MOST_NAMED ? " and " + (lacking.size() - MOST_NAMED) + " more" : "";
            findings.add(new Finding(
                    Finding.Code.UNDEFINED_SYMBOL,
                    needer.real() + " needs "
                            + String.join(", ", lacking.subList(0, Math.min(lacking.size(), MOST_NAMED))) + more
                            + ", which " + dependency.real() + " lacks",
                    dependency.real().startsWith(search.program())
                            ? "use a newer JDK, since the process has that one's " + need.name()
                            : "install the matching release of " + need.name()));
        }
    }
}
