package org.backplane.nvidia.kernels;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The headers that a text may name. It runs no preprocessor, and does not follow comments, strings or conditions, whose
 * ends a compiler might see elsewhere. So it finds every header that a compile reads, and perhaps more.
 *
 * @param read those in a form of {@code #include}
 * @param probed those in a form of {@code __has_include}
 * @param readsByMacro whether a macro names a header that is read
 * @param probesByMacro whether a macro names a header that is probed, or stands for the probe itself
 */
record Includes(List<String> read, List<String> probed, boolean readsByMacro, boolean probesByMacro) {
    private static final Pattern SPLICE = Pattern.compile("\\\\[ \\t]*+\\r?\\n");
    private static final List<String> READING = List.of("include", "include_next", "import", "embed");
    private static final List<String> TESTING = List.of("defined", "ifdef", "ifndef", "define", "undef");

    /** Also the ending of the macros that wrap it, such as CCCL's. */
    private static final List<String> PROBES = List.of("has_include", "HAS_INCLUDE");

    static Includes in(String text) {
        Scan scan = new Scan();
        scan.read(text);
        // Trigraphs count before C++17, and are plain text from then on.
        if (text.contains("??=") || text.contains("??/")) {
            scan.read(text.replace("??=", "#").replace("??/", "\\"));
        }
        return new Includes(List.copyOf(scan.read), List.copyOf(scan.probed), scan.readsByMacro, scan.probesByMacro);
    }

    private static final class Scan {
        private final Set<String> read = new LinkedHashSet<>();
        private final Set<String> probed = new LinkedHashSet<>();
        private boolean readsByMacro;
        private boolean probesByMacro;
        private String text = "";

        void read(String source) {
            text = SPLICE.matcher(source).replaceAll("");
            for (String hash : List.of("#", "%:")) {
                for (int at = text.indexOf(hash); at >= 0; at = text.indexOf(hash, at + 1)) {
                    if (mayStartLine(at)) {
                        directive(skipBlanks(at + hash.length()));
                    }
                }
            }
            for (String probe : PROBES) {
                for (int at = text.indexOf(probe); at >= 0; at = text.indexOf(probe, at + 1)) {
                    probe(at);
                }
            }
        }

        private void directive(int start) {
            int end = wordEnd(start);
            if (READING.contains(text.substring(start, end))) {
                headerName(skipBlanks(end)).ifPresentOrElse(read::add, () -> readsByMacro = true);
            }
        }

        private void probe(int at) {
            int next = skipBlanks(wordEnd(at));
            Optional<String> name = text.startsWith("(", next) ? headerName(skipBlanks(next + 1)) : Optional.empty();
            name.ifPresent(probed::add);
            if (name.isEmpty() && text.startsWith("__", at - 2) && !TESTING.contains(wordBefore(at - 2))) {
                probesByMacro = true;
            }
        }

        /** Returns whether only blanks stand before this place on its line, or the end of what may be a comment. */
        private boolean mayStartLine(int at) {
            int before = at - 1;
            while (before >= 0 && isBlank(text.charAt(before))) {
                before--;
            }
            return before < 0 || text.charAt(before) == '\n' || text.startsWith("*/", before - 1);
        }

        /** Anything outside printable ASCII counts, so that a byte order mark or a form feed hides no directive. */
        private static boolean isBlank(char c) {
            return c != '\n' && (c <= ' ' || c > '~');
        }

        private int skipBlanks(int from) {
            int at = from;
            while (at < text.length()) {
                if (isBlank(text.charAt(at))) {
                    at++;
                } else if (text.startsWith("/*", at)) {
                    int end = text.indexOf("*/", at + 2);
                    at = end < 0 ? text.length() : end + 2;
                } else {
                    break;
                }
            }
            return at;
        }

        private static boolean isInWord(char c) {
            return c == '_' || (c < 128 && Character.isLetterOrDigit(c));
        }

        private int wordEnd(int from) {
            int at = from;
            while (at < text.length() && isInWord(text.charAt(at))) {
                at++;
            }
            return at;
        }

        private String wordBefore(int at) {
            int end = at;
            while (end > 0 && (isBlank(text.charAt(end - 1)) || text.charAt(end - 1) == '(')) {
                end--;
            }
            int start = end;
            while (start > 0 && isInWord(text.charAt(start - 1))) {
                start--;
            }
            return text.substring(start, end);
        }

        private Optional<String> headerName(int at) {
            if (!text.startsWith("\"", at) && !text.startsWith("<", at)) {
                return Optional.empty();
            }
            char closing = text.charAt(at) == '<' ? '>' : '"';
            for (int end = at + 1; end < text.length() && text.charAt(end) != '\n'; end++) {
                if (text.charAt(end) == closing) {
                    return Optional.of(text.substring(at + 1, end));
                }
            }
            return Optional.empty();
        }
    }
}
