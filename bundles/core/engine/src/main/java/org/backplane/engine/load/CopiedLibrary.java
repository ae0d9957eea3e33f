package org.backplane.engine.load;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.LibrarySymbols;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Threads;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.osgi.annotation.bundle.Export;

/** A file that a backend loads on its users' behalf, on its way through the steps that a main library takes. */
final class CopiedLibrary implements LibraryCopy {
    private final PrivateCopy copy;
    private final LibraryValidator validator;
    private final NativeLoader loader;
    /** Takes the library that was opened, if any, once it is closed. */
    private final Consumer<Optional<NativeLibrary>> retire;

    private final LibrarySymbols table;
    private final boolean alone;
    private Inspection inspection;
    private final Set<String> imports = new HashSet<>();
    private final Deque<NativeLibrary> opened = new ArrayDeque<>();
    private boolean passed;
    private boolean kept;

    CopiedLibrary(
            PrivateCopy copy,
            OperatingSystem system,
            LibraryValidator validator,
            NativeLoader loader,
            Consumer<Optional<NativeLibrary>> retire)
            throws IOException {
        this.copy = copy;
        this.validator = validator;
        this.loader = loader;
        this.retire = retire;
        this.table = system.symbolsOf(copy.file(), copy.source());
        imports.addAll(table.imports());
        table.useChainedSignalFunctions();
        Inspection first = validator.inspect(copy.file());
        List<Path> brought = new ArrayList<>(first.files());
        brought.removeIf(file -> file.equals(first.library()) || system.isSharedRuntime(file));
        // Asked only if need be, since the memory map grows with each module.
        if (!brought.isEmpty()) {
            brought.removeAll(system.mappedFiles());
        }
        brought.forEach(
                file -> imports.addAll(system.symbolsOf(file, file.toString()).imports()));
        this.alone = brought.isEmpty();
        this.inspection = first;
    }

    @Override
    public void weakenUniqueSymbols() {
        try {
            if (alone && opened.isEmpty() && table.weakenUniqueSymbols()) {
                inspection = validator.inspect(copy.file());
                passed = false;
            }
        } catch (IOException e) {
            throw CacheFolder.unusable(copy.scratch().folder(), e);
        }
    }

    @Override
    public Path path() {
        return copy.file();
    }

    @Override
    public List<String> needed() {
        return table.needed();
    }

    @Override
    public Set<String> imports() {
        return Set.copyOf(imports);
    }

    @Override
    public Map<String, Export> exports() {
        return table.exports();
    }

    @Override
    public List<Finding> probe(List<Path> global, List<Path> local) {
        List<Finding> findings;
        try {
            findings = copy.translate(validator.validateCopy(inspection, copy, global, local));
        } catch (IOException e) {
            throw CacheFolder.unusable(copy.scratch().folder(), e);
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
        if (!Diagnosis.of(findings).usable()) {
            throw new BackendUnavailableException("cannot load " + copy.source(), findings);
        }
        validator.reportSignals(findings);
        passed = true;
        kept = !findings.isEmpty();
        return findings;
    }

    @Override
    public NativeLibrary open() {
        if (!passed || !opened.isEmpty()) {
            throw new IllegalStateException(copy.source() + " must pass its probe first, and is opened once");
        }
        inspection.prepareProcess(copy::named);
        try {
            for (Path file : inspection.loadOrder()) {
                NativeLibrary library = loader.open(file);
                library.outliveLoader();
                opened.push(library);
            }
        } catch (BackendUnavailableException e) {
            throw new BackendUnavailableException(
                    "cannot load " + copy.source(), copy.translate(inspection.explain(e.findings())));
        }
        return opened.getFirst();
    }

    @Override
    public void close() {
        Optional<NativeLibrary> main = Optional.ofNullable(opened.peek());
        for (NativeLibrary library = opened.poll(); library != null; library = opened.poll()) {
            if (kept) {
                library.keepMapped();
            }
            library.close();
        }
        retire.accept(main);
    }
}
