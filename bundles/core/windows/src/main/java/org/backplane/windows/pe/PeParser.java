package org.backplane.windows.pe;

import static org.backplane.windows.pe.PeImage.unsigned;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.api.Finding;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.backplane.runtime.LibraryCopy;

/** Reads the import and export tables of a {@link PeImage}. Imports that are delayed until their first call are left out. */
final class PeParser {
    // winnt.h: IMAGE_DIRECTORY_ENTRY_EXPORT and _IMPORT
    private static final int EXPORTS = 0;
    private static final int IMPORTS = 1;

    // IMAGE_IMPORT_DESCRIPTOR and IMAGE_IMPORT_BY_NAME
    private static final int DESCRIPTOR_SIZE = 20;
    private static final int LOOKUP_TABLE = 0;
    private static final int DLL_NAME = 12;
    private static final int ADDRESS_TABLE = 16;
    private static final int HINT_SIZE = 2;

    // IMAGE_EXPORT_DIRECTORY
    private static final int EXPORT_DIRECTORY_SIZE = 40;
    private static final int FUNCTION_COUNT = 20;
    private static final int NAME_COUNT = 24;
    private static final int FUNCTIONS = 28;
    private static final int NAMES = 32;
    private static final int NAME_ORDINALS = 36;

    private static final int MOST_DLLS = 1000;

    private PeParser() {}

    /** Returns a file's real path, if it is a regular file. */
    static Path realFile(Path path) throws Fault {
        try {
            Path real = path.toRealPath();
            if (!Files.isRegularFile(real)) {
                throw Fault.notALibrary(Files.isDirectory(real) ? "is a folder" : "is a pipe or device");
            }
            return real;
        } catch (AccessDeniedException e) {
            throw new Fault(Finding.Code.NOT_PERMITTED, "may not be read by this user", "grant that with icacls");
        } catch (IOException e) {
            throw new Fault(Finding.Code.NOT_FOUND, "does not exist", "check the path");
        }
    }

    static PeFile parse(Path real) throws Fault {
        try (RandomAccessFile file = new RandomAccessFile(real.toFile(), "r")) {
            return parse(Bytes.of(file));
        } catch (IOException e) {
            throw Fault.unreadable(e);
        }
    }

    static PeFile parse(Bytes bytes) throws Fault, IOException {
        PeImage image = new PeImage(bytes);
        return new PeFile(dependencies(image), exports(image));
    }

    private static List<PeFile.Dependency> dependencies(PeImage image) throws Fault, IOException {
        List<PeFile.Dependency> dependencies = new ArrayList<>();
        for (long at = image.directory(IMPORTS).address(); at != 0; at += DESCRIPTOR_SIZE) {
            ByteBuffer descriptor = image.at(at, DESCRIPTOR_SIZE);
            if (unsigned(descriptor, DLL_NAME) == 0 || unsigned(descriptor, ADDRESS_TABLE) == 0) {
                break;
            }
            if (dependencies.size() == MOST_DLLS) {
                throw Fault.damaged("its list of imports has no end");
            }
            // Some linkers write only the address table, which has the same entries until the DLL is loaded.
            long table = unsigned(descriptor, unsigned(descriptor, LOOKUP_TABLE) != 0 ? LOOKUP_TABLE : ADDRESS_TABLE);
            dependencies.add(
                    new PeFile.Dependency(image.string(unsigned(descriptor, DLL_NAME)), imports(image, table)));
        }
        return dependencies;
    }

    /** Reads the entries first and the names after them, since the two lie apart. */
    private static List<PeFile.Import> imports(PeImage image, long table) throws Fault, IOException {
        List<Long> entries = new ArrayList<>();
        for (long at = table, entry; (entry = image.at(at, Long.BYTES).getLong(0)) != 0; at += Long.BYTES) {
            entries.add(entry);
        }
        List<PeFile.Import> imports = new ArrayList<>();
        for (long entry : entries) {
            // The highest bit marks an import by number.
            imports.add(
                    entry < 0
                            ? new PeFile.Import(PeFile.Import.BY_NUMBER + (entry & 0xffff), 0)
                            : new PeFile.Import(image.string(entry + HINT_SIZE), image.offsetOf(entry + HINT_SIZE)));
        }
        return imports;
    }

    private static Map<String, LibraryCopy.Export> exports(PeImage image) throws Fault, IOException {
        PeImage.Directory directory = image.directory(EXPORTS);
        if (directory.address() == 0) {
            return Map.of();
        }
        ByteBuffer header = image.at(directory.address(), EXPORT_DIRECTORY_SIZE);
        long count = unsigned(header, NAME_COUNT);
        if (count == 0) {
            return Map.of();
        }
        ByteBuffer functions = image.at(unsigned(header, FUNCTIONS), unsigned(header, FUNCTION_COUNT) * Integer.BYTES);
        ByteBuffer names = image.at(unsigned(header, NAMES), count * Integer.BYTES);
        ByteBuffer ordinals = image.at(unsigned(header, NAME_ORDINALS), count * Character.BYTES);
        Map<String, LibraryCopy.Export> exports = new HashMap<>();
        for (int index = 0; index < count; index++) {
            int slot = ordinals.getChar(index * Character.BYTES) * Integer.BYTES;
            if (slot >= functions.limit()) {
                throw Fault.damaged("an export has no address");
            }
            long address = unsigned(functions, slot);
            // An address inside the directory is the text of a forwarder to another DLL, of which nothing is known.
            exports.put(
                    image.string(unsigned(names, index * Integer.BYTES)),
                    directory.holds(address) ? new LibraryCopy.Export(0, false, false) : image.placeOf(address));
        }
        return exports;
    }
}
