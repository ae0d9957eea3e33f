package org.backplane.engine.load;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.platform.LibrarySymbols;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.search.Candidate;
import org.backplane.runtime.Snapshots;

/**
 * A library at a path that nothing else knows, so that it can be altered and its source overwritten.
 *
 * @param source names what was copied, for people
 */
record PrivateCopy(CacheFolder.Scratch scratch, Path file, String source) implements AutoCloseable {

    /** Copies all the libraries of a bundle, so that each generation has files of its own that find one another. */
    static PrivateCopy of(BackendBundle bundle, String name, CacheFolder cache) {
        Map<String, URL> libraries = bundle.libraries();
        CacheFolder.Scratch scratch = cache.scratch(CacheFolder.COPIES);
        try {
            for (Map.Entry<String, URL> library : libraries.entrySet()) {
                try (InputStream in = library.getValue().openStream()) {
                    Files.copy(in, scratch.folder().resolve(library.getKey()));
                }
            }
        } catch (IOException e) {
            scratch.close();
            throw CacheFolder.unusable(scratch.folder(), e);
        } catch (RuntimeException e) {
            scratch.close();
            throw e;
        }
        return new PrivateCopy(scratch, scratch.folder().resolve(name), new Candidate.Bundled(bundle, name).place());
    }

    /** Copies a file, to where it still finds its neighbours, as far up as its run path reaches. */
    static PrivateCopy of(Path content, CacheFolder cache, OperatingSystem system) {
        Path source = Snapshots.sourceOf(content);
        LibrarySymbols table = system.symbolsOf(content, source.toString());
        CacheFolder.Scratch scratch = cache.scratch(CacheFolder.COPIES);
        try {
            Path real = Files.exists(source) ? source.toRealPath() : source;
            int names = real.getNameCount();
            int levels = Math.min(table.levelsAboveOrigin(), names - 1);
            Path file = scratch.folder().resolve(real.subpath(names - 1 - levels, names));
            Files.createDirectories(requireNonNull(file.getParent()));
            try (InputStream in = new FileInputStream(content.toFile())) {
                Files.copy(in, file);
            }
            table.keepNeighbours(real, file, requireNonNull(scratch.folder().getParent()));
            return new PrivateCopy(scratch, file, source.toString());
        } catch (IOException e) {
            scratch.close();
            throw CacheFolder.unusable(scratch.folder(), e);
        }
    }

    /** Returns whether all else in its folder is a link, so that nothing else there can be mapped. */
    boolean isOneFile() {
        try (Stream<Path> files = Files.find(scratch.folder(), Integer.MAX_VALUE, (_, kind) -> kind.isRegularFile())) {
            return files.allMatch(file::equals);
        } catch (IOException | UncheckedIOException unknown) {
            return false;
        }
    }

    /** Renames imports, and notes what the file was before, so that it still counts as the same library. */
    void renameImports(Map<String, String> names, OperatingSystem system) throws IOException {
        if (!names.isEmpty()) {
            CopyOrigin.note(file, source);
            system.symbolsOf(file, source).renameImports(names);
        }
    }

    /** Returns findings that speak of the source, since nobody knows the copy's path. */
    List<Finding> translate(List<Finding> findings) {
        return findings.stream()
                .map(each -> new Finding(each.code(), named(each.message()), translate(each.fix())))
                .toList();
    }

    /** Returns text with the source in place of the copy. */
    String named(String text) {
        return text.replace(file.toString(), source);
    }

    private String translate(String fix) {
        return new File(source).isAbsolute()
                ? fix.replace(
                        String.valueOf(file.getParent()),
                        String.valueOf(Path.of(source).getParent()))
                : fix;
    }

    @Override
    public void close() {
        scratch.close();
    }
}
