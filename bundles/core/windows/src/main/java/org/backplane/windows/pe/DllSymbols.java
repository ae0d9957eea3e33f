package org.backplane.windows.pe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.backplane.engine.binary.Fault;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.engine.platform.LibrarySymbols;
import org.backplane.runtime.LibraryCopy;

/** One DLL's imports and exports, and the changes that a private copy may get. */
public final class DllSymbols implements LibrarySymbols {
    private final Path file;
    private final PeFile pe;

    private DllSymbols(Path file, PeFile pe) {
        this.file = file;
        this.pe = pe;
    }

    /** Reads a file, which findings call by the subject. */
    public static DllSymbols read(Path path, String subject) {
        try {
            Path real = PeParser.realFile(path);
            return new DllSymbols(real, PeParser.parse(real));
        } catch (Fault fault) {
            throw fault.refusalOf(subject);
        }
    }

    @Override
    public List<String> needed() {
        return pe.dependencies().stream().map(PeFile.Dependency::name).toList();
    }

    private List<PeFile.Import> allImports() {
        return pe.dependencies().stream()
                .flatMap(dependency -> dependency.imports().stream())
                .toList();
    }

    @Override
    public Set<String> imports() {
        return allImports().stream().map(PeFile.Import::name).collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public Map<String, LibraryCopy.Export> exports() {
        return Map.copyOf(pe.exports());
    }

    /** A DLL has no run path. */
    @Override
    public int levelsAboveOrigin() {
        return 0;
    }

    /** Making a link takes a privilege on Windows. A note leads {@link DllInspector} to the source's folder instead. */
    @Override
    public void keepNeighbours(Path source, Path copy, Path copies) throws IOException {
        CopyOrigin.note(copy, source.toString());
    }

    /** The replacement must be an export of the same DLL. */
    @Override
    public void renameImports(Map<String, String> names) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (PeFile.Import each : allImports()) {
                String replacement = names.get(each.name());
                if (replacement != null) {
                    out.seek(each.nameOffset());
                    out.write((replacement + '\0').getBytes(UTF_8));
                }
            }
        }
    }

    /** The C runtime's {@code signal} does not reach the JVM's exception handlers on Windows. */
    @Override
    public void useChainedSignalFunctions() {}

    /** Each DLL has static variables of its own already. */
    @Override
    public boolean weakenUniqueSymbols() {
        return false;
    }
}
