package org.backplane.linux.elf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.backplane.engine.binary.FileKinds;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.engine.platform.LibrarySymbols;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Platform;

/** A library's dynamic symbols, and the changes that a private copy may get. */
public final class SymbolTable implements LibrarySymbols {
    // elf.h
    private static final int STB_LOCAL = 0;
    private static final int STB_WEAK = 2;
    private static final int STB_GNU_UNIQUE = 10;
    private static final int STT_TLS = 6;
    private static final int INFO_FIELD = 4;

    /** Past this many neighbours, as in a system's library folder, only those that the file needs get a link. */
    private static final int MOST_LINKS = 256;

    /**
     * One {@code Elf64_Sym}.
     *
     * @param entryAt where it is in the file
     * @param nameAt where its name is in the file
     */
    record Symbol(String name, long entryAt, long nameAt, int info, boolean defined, LibraryCopy.Export place) {
        int binding() {
            return info >> 4;
        }

        int type() {
            return info & 0xf;
        }

        long nameEnd() {
            return nameAt + name.getBytes(UTF_8).length;
        }
    }

    private final Path file;
    private final String subject;
    private final ElfFile elf;
    private final List<Symbol> symbols;

    SymbolTable(Path file, String subject, ElfFile elf, List<Symbol> symbols) {
        this.file = file;
        this.subject = subject;
        this.elf = elf;
        this.symbols = symbols;
    }

    /**
     * Reads a file.
     *
     * @param subject what findings call it
     * @throws BackendUnavailableException if it is not a library for this platform
     */
    public static SymbolTable read(Path path, String subject) {
        try {
            Path real = FileAccess.ofThisProcess().check(path);
            try (RandomAccessFile file = new RandomAccessFile(real.toFile(), "r")) {
                Bytes bytes = Bytes.of(file);
                if (!FileKinds.isElf(bytes.upTo(0, 4))) {
                    throw FileKinds.describe(bytes.upTo(0, FileKinds.HEAD));
                }
                new ElfImage(bytes, Platform.require()).requireSectionHeaders();
                ElfParser parser = ElfParser.of(bytes, Platform.require());
                return new SymbolTable(real, subject, parser.parse(false), parser.symbols());
            } catch (IOException e) {
                throw Fault.unreadable(e);
            }
        } catch (Fault fault) {
            throw fault.refusalOf(subject);
        }
    }

    @Override
    public List<String> needed() {
        return List.copyOf(elf.needed());
    }

    @Override
    public Set<String> imports() {
        return symbols.stream()
                .filter(symbol -> !symbol.defined()
                        && symbol.binding() != STB_WEAK
                        && !symbol.name().isEmpty())
                .map(Symbol::name)
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public Map<String, LibraryCopy.Export> exports() {
        Map<String, LibraryCopy.Export> exports = new HashMap<>();
        for (Symbol symbol : symbols) {
            if (symbol.defined() && symbol.binding() != STB_LOCAL && symbol.type() != STT_TLS) {
                exports.put(symbol.name(), symbol.place());
            }
        }
        return Map.copyOf(exports);
    }

    private Stream<List<String>> originPaths() {
        return Stream.concat(elf.rpath().stream(), elf.runpath().orElse(List.of()).stream())
                .filter(entry -> entry.contains("ORIGIN"))
                .map(entry -> List.of(entry.split("/")));
    }

    @Override
    public int levelsAboveOrigin() {
        return (int) originPaths()
                .mapToLong(names -> names.stream().filter(".."::equals).count())
                .max()
                .orElse(0);
    }

    /** Links to them, so that {@code $ORIGIN} keeps working. */
    @Override
    public void keepNeighbours(Path source, Path copy, Path copies) throws IOException {
        Path from = source;
        Path to = copy;
        for (int level = 0; level <= levelsAboveOrigin() && level < source.getNameCount(); level++) {
            from = requireNonNull(from.getParent());
            to = requireNonNull(to.getParent());
            linkNeighbours(from, to, copies);
        }
    }

    private void linkNeighbours(Path from, Path to, Path copies) throws IOException {
        String[] all = from.toFile().list();
        for (String name : all != null && all.length <= MOST_LINKS ? List.of(all) : namesOnRunPath()) {
            if (CopyOrigin.isNote(name) || !new File(from.toFile(), name).exists()) {
                continue;
            }
            if (!Files.exists(to.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                link(to.resolve(name), from.resolve(name), copies);
            }
        }
    }

    /** A copy of a private copy may outlast that, as when a module moves to a worker, so it never links into one. */
    private static void link(Path link, Path target, Path copies) throws IOException {
        Path real = target.startsWith(copies) ? target.toRealPath() : target;
        if (real.startsWith(copies) && Files.isRegularFile(real)) {
            Files.copy(real, link);
        } else {
            Files.createSymbolicLink(link, real);
        }
    }

    /** Returns the names of the files and folders through which the dynamic linker looks near the library. */
    private List<String> namesOnRunPath() {
        return Stream.concat(originPaths().flatMap(List::stream), elf.needed().stream())
                .filter(name -> !name.isEmpty() && !name.contains("/"))
                .toList();
    }

    @Override
    public void renameImports(Map<String, String> names) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (Symbol symbol : symbols) {
                String replacement = names.get(symbol.name());
                if (replacement != null && !symbol.defined()) {
                    requireOwnName(symbol);
                    out.seek(symbol.nameAt());
                    out.write(Arrays.copyOf(replacement.getBytes(UTF_8), (int) (symbol.nameEnd() - symbol.nameAt())));
                }
            }
        }
    }

    /**
     * Makes it call {@code signal} and {@code sigaction} by the names that libjsig intercepts. Each of their
     * other names ends in the right name, so only the start of the symbol's name moves.
     */
    @Override
    public void useChainedSignalFunctions() throws IOException {
        List<Symbol> aliases = symbols.stream()
                .filter(symbol -> !symbol.defined() && ImportAudit.ALIASES.contains(symbol.name()))
                .toList();
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (Symbol symbol : aliases) {
                out.seek(symbol.entryAt());
                int start = Integer.reverseBytes(out.readInt());
                out.seek(symbol.entryAt());
                out.writeInt(Integer.reverseBytes(start + symbol.name().lastIndexOf("sig")));
            }
        }
    }

    /** Linkers store a name that ends another one, as signal ends pthread_cond_signal, inside it. */
    private void requireOwnName(Symbol symbol) {
        for (Symbol other : symbols) {
            if (other.nameEnd() == symbol.nameEnd() && other.nameAt() != symbol.nameAt()) {
                throw new BackendUnavailableException(
                        Finding.Code.CHECK_FAILED,
                        "%s cannot be kept from calling %s, which shares its name's bytes with %s"
                                .formatted(subject, symbol.name(), other.name()),
                        "use a build that does not call " + symbol.name());
            }
        }
    }

    @Override
    public boolean weakenUniqueSymbols() throws IOException {
        List<Symbol> unique = symbols.stream()
                .filter(symbol -> symbol.defined() && symbol.binding() == STB_GNU_UNIQUE)
                .toList();
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (Symbol symbol : unique) {
                out.seek(symbol.entryAt() + INFO_FIELD);
                out.write(STB_WEAK << 4 | symbol.type());
            }
        }
        return !unique.isEmpty();
    }
}
