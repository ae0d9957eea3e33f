package org.backplane.deploy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.backplane.runtime.Log;

/** Turns a properties file as people save it into one as Java defines it. */
final class ConfigurationText {
    /** Those of a properties file, and those of File Install's variables. A line may end in one, to go on. */
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:[\\\\tnrfb :=#!\"'${}]|u\\p{XDigit}{4}|$)");

    private static final Pattern DRIVE = Pattern.compile("(?<!\\w)[A-Za-z]:\\\\\\w");

    private ConfigurationText() {}

    /**
     * Returns the file in UTF-8.
     *
     * @throws IOException also if it is not text
     */
    static byte[] read(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        if (bytes.length > 0 && bytes[0] == '<') {
            return bytes; // XML, which names its own encoding.
        }
        String text = decode(file, bytes);
        if (text.indexOf(0) >= 0) {
            throw new IOException("it is not text in UTF-8 or UTF-16");
        }
        return text.replace("\uFEFF", "")
                .lines()
                .map(ConfigurationText::escaped)
                .collect(joining("\n"))
                .getBytes(UTF_8);
    }

    private static String decode(Path file, byte[] bytes) {
        Charset charset = charsetOf(bytes);
        if (!charset.equals(UTF_8)) {
            return new String(bytes, charset);
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException _) {
            String text = new String(bytes, ISO_8859_1);
            if (text.lines().anyMatch(line -> !isComment(line) && line.chars().anyMatch(c -> c >= 0x80))) {
                Log.get().log(Level.WARNING, file + " is not UTF-8, and is read as ISO 8859-1: save it as UTF-8");
            }
            return text;
        }
    }

    /** Without a byte order mark, UTF-16 shows in the zero byte of its first character, which is ASCII. */
    private static Charset charsetOf(byte[] bytes) {
        String start = HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, 2));
        if (start.matches("fffe|..00")) {
            return UTF_16LE;
        }
        return start.matches("feff|00..") ? UTF_16BE : UTF_8;
    }

    private static boolean isComment(String line) {
        return line.stripLeading().startsWith("#") || line.stripLeading().startsWith("!");
    }

    /** A drive letter, or one backslash that begins no escape, shows that none in the line is meant as one. */
    private static String escaped(String line) {
        boolean literal = DRIVE.matcher(line).find()
                || ESCAPE.matcher(line).replaceAll("").contains("\\");
        return literal ? line.replace("\\", "\\\\") : line;
    }
}
