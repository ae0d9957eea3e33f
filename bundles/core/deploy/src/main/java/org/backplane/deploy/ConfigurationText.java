package org.backplane.deploy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.deploy.folder.Snapshot;
import org.backplane.runtime.Log;

/** Turns a properties file as people save it into one as Java defines it. */
final class ConfigurationText {
    /** Those of a properties file, and those of File Install's variables. A line may end in one, to go on. */
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:[\\\\tnrfb :=#!\"'${}]|u\\p{XDigit}{4}|$)");

    private static final Pattern DRIVE = Pattern.compile("(?<!\\w)[A-Za-z]:\\\\\\w");

    private static final Pattern KEY = Pattern.compile("\\s*+(?![#!])((?:\\\\.|[^\\s=:\\\\])++)");

    private ConfigurationText() {}

    /**
     * Returns the file in UTF-8.
     *
     * @throws IOException also if it is not text
     */
    static byte[] read(Snapshot snapshot) throws IOException {
        byte[] bytes = Files.readAllBytes(snapshot.copy());
        if (bytes.length > 0 && bytes[0] == '<') {
            return bytes; // XML, which names its own encoding.
        }
        String text = decode(snapshot.file(), bytes);
        if (text.indexOf(0) >= 0) {
            throw new IOException("it is not text in UTF-8 or UTF-16");
        }
        List<String> lines = text.replace("\uFEFF", "")
                .lines()
                .map(ConfigurationText::escaped)
                .toList();
        return String.join("\n", withOneSpellingOfEachKey(lines)).getBytes(UTF_8);
    }

    /** Configuration Admin refuses two keys that differ only in letter case. As one key, the later line holds. */
    private static List<String> withOneSpellingOfEachKey(List<String> lines) {
        Map<String, String> spellings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        List<String> result = new ArrayList<>();
        boolean continues = false;
        for (String line : lines) {
            Matcher key = KEY.matcher(line);
            result.add(
                    !continues && key.lookingAt()
                            ? spellings.computeIfAbsent(key.group(1), first -> first) + line.substring(key.end())
                            : line);
            continues =
                    (continues || !isComment(line)) && line.replace("\\\\", "").endsWith("\\");
        }
        return result;
    }

    /**
     * A detector has too little to go on here. Of 20 one-line settings in ISO 8859-1, juniversalchardet 2.5 read three as
     * another script, and it knows no UTF-16 without a byte order mark. A misread path is another file.
     */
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
