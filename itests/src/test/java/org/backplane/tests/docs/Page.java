package org.backplane.tests.docs;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.tests.support.Checkout;

/** The README, or a page in {@code docs}. */
record Page(Path file, String text) {
    /** Fenced text, and the language after its opening fence. */
    record Block(String language, String text) {}

    private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(\\w*)\n(.*?)^ *```$");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");
    private static final Pattern LINK = Pattern.compile("]\\(([^)]+)\\)");

    static Page at(Path file) throws IOException {
        return new Page(file.normalize(), Files.readString(file));
    }

    static Page named(String name) throws IOException {
        return at(Checkout.root().resolve(name));
    }

    static List<Page> all() throws IOException {
        List<Page> pages = new ArrayList<>(List.of(named("README.md")));
        try (Stream<Path> files = Files.list(Checkout.root().resolve("docs"))) {
            for (Path file : files.filter(each -> each.toString().endsWith(".md"))
                    .sorted()
                    .toList()) {
                pages.add(at(file));
            }
        }
        return pages;
    }

    List<Block> blocks() {
        return BLOCK.matcher(text)
                .results()
                .map(block -> new Block(block.group(1), block.group(2)))
                .toList();
    }

    List<String> blocks(String language) {
        return blocks().stream()
                .filter(block -> block.language().equals(language))
                .map(Block::text)
                .toList();
    }

    private String prose() {
        return BLOCK.matcher(text).replaceAll("");
    }

    /** Returns what stands between backquotes in the first column of its tables. */
    List<String> rowNames() {
        return prose().lines()
                .filter(line -> line.startsWith("| "))
                .flatMap(row -> CODE.matcher(row.split("(?<!\\\\)\\|", 3)[1]).results())
                .map(code -> code.group(1))
                .toList();
    }

    List<String> links() {
        return LINK.matcher(prose()).results().map(link -> link.group(1)).toList();
    }

    /** Returns the names that GitHub gives to its headings. */
    Set<String> anchors() {
        return HEADING.matcher(prose())
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .collect(toSet());
    }

    /** Returns every match of the expression, in prose and blocks alike. */
    List<String> find(String expression) {
        return Pattern.compile(expression)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .toList();
    }

    @Override
    public String toString() {
        return file.getFileName().toString();
    }
}
