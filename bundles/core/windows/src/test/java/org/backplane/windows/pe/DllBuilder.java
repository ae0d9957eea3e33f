package org.backplane.windows.pe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes the headers and tables of a DLL with no code, so that these tests need no cross compiler. */
final class DllBuilder {
    static final int MACHINE_AT = 0x44;
    static final int CHARACTERISTICS_AT = 0x56;
    static final int SIZE = 0x1200;

    private static final int SECTION_AT = 0x200;
    private static final int SECTION_ADDRESS = 0x1000;

    private final Map<String, List<String>> imports = new LinkedHashMap<>();
    private List<String> exports = List.of();

    /** A name such as {@code #7} is imported by number. */
    DllBuilder importing(String dll, String... names) {
        imports.put(dll, List.of(names));
        return this;
    }

    DllBuilder exporting(String... names) {
        exports = List.of(names);
        return this;
    }

    Path write(Path file) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.write(file, bytes()).toRealPath();
    }

    byte[] bytes() {
        ByteBuffer file = ByteBuffer.allocate(SIZE).order(ByteOrder.LITTLE_ENDIAN);
        file.put("MZ".getBytes(UTF_8)).putInt(0x3c, 0x40).put(0x40, "PE".getBytes(UTF_8));
        file.putShort(MACHINE_AT, (short) 0x8664).putShort(0x46, (short) 1).putShort(0x54, (short) 240);
        file.putShort(CHARACTERISTICS_AT, (short) 0x2022)
                .putShort(0x58, (short) 0x20b)
                .putInt(0xc4, 16);
        file.position(0x150).putInt(SIZE - SECTION_AT).putInt(SECTION_ADDRESS);
        file.putInt(SIZE - SECTION_AT).putInt(SECTION_AT).putInt(0x16c, 0x60000020);

        file.position(SECTION_AT);
        int code = address(file);
        file.putLong(0);
        List<Integer> names = exports.stream().map(name -> text(file, name)).toList();
        int functions = address(file);
        file.putInt(code);
        int nameTable = address(file);
        names.forEach(file::putInt);
        int ordinals = address(file);
        names.forEach(_ -> file.putShort((short) 0));
        file.putInt(0xc8, address(file)).putInt(0xcc, 40).position(file.position() + 20);
        file.putInt(1).putInt(names.size()).putInt(functions).putInt(nameTable).putInt(ordinals);

        Map<Integer, Integer> tableByName = new LinkedHashMap<>();
        imports.forEach((dll, symbols) -> {
            List<Long> entries = symbols.stream()
                    .map(name -> name.startsWith("#")
                            ? Long.MIN_VALUE | Long.parseLong(name.substring(1))
                            : text(file, "\0\0" + name))
                    .toList();
            tableByName.put(text(file, dll), address(file));
            entries.forEach(file::putLong);
            file.putLong(0);
        });
        file.putInt(0xd0, address(file));
        tableByName.forEach(
                (name, table) -> file.putInt(table).putLong(0).putInt(name).putInt(table));
        return file.array();
    }

    private static int address(ByteBuffer file) {
        return file.position() - SECTION_AT + SECTION_ADDRESS;
    }

    private static int text(ByteBuffer file, String text) {
        int address = address(file);
        file.put((text + '\0').getBytes(UTF_8));
        return address;
    }
}
