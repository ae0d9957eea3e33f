package org.backplane.linux.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the text files that stand in for a library, as {@code libc.so} does. */
final class LinkerScript {
    private static final Pattern COMMAND = Pattern.compile("\\b(?:GROUP|INPUT)\\s*+\\(");
    private static final Pattern WORD = Pattern.compile("\"([^\"]*+)\"|[^\\s,()\"]++");

    private LinkerScript() {}

    /** Returns the shared libraries that a linker script names, in order; none if this is no script. */
    static List<String> inputs(byte[] head) {
        String text = withoutComments(new String(head, UTF_8));
        Matcher command = COMMAND.matcher(text);
        if (text.contains("\0") || !command.find()) {
            return List.of();
        }
        return WORD.matcher(text.substring(command.end()))
                .results()
                .map(word -> word.group(1) != null ? word.group(1) : word.group())
                .map(word -> word.startsWith("-l") ? "lib" + word.substring(2) + ".so" : word)
                .filter(word -> word.contains(".so"))
                .limit(16)
                .toList();
    }

    private static String withoutComments(String text) {
        StringBuilder plain = new StringBuilder();
        int at = 0;
        for (int open; (open = text.indexOf("/*", at)) >= 0; ) {
            plain.append(text, at, open).append(' ');
            int close = text.indexOf("*/", open + 2);
            at = close < 0 ? text.length() : close + 2;
        }
        return plain.append(text, at, text.length()).toString();
    }
}
