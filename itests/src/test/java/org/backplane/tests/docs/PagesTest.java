package org.backplane.tests.docs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.tests.support.Checkout;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The docs' code is code that the build runs, and their links lead somewhere. */
class PagesTest {
    private static final Pattern TOKEN =
            Pattern.compile("//.*|(?s:/\\*.*?\\*/|\"\"\".*?\"\"\")|\"(?:\\\\.|[^\"\\\\])*+\"|'\\\\?.'|\\w+|\\S");

    private static final Pattern LITERAL = Pattern.compile("\"([\\w.:-]+)\"");

    private static final String SCOPES = "backend|rtc|module|transfer|checksum|demo|collective|kernel|kvcache|geometry";

    /** The tokens of each test and example. The tests run every example. */
    private static final List<String> SOURCES = new ArrayList<>();

    static List<Page> pages() throws IOException {
        return Page.all();
    }

    /** Every identifier in those and in the product. */
    private static final Set<String> NAMES = new HashSet<>();

    /** Every string in those that is one word, such as the name of a command or a property. */
    private static final Set<String> LITERALS = new HashSet<>();

    @BeforeAll
    static void readSources() throws IOException {
        for (Path file : sources("bundles", "itests", "testkit", "examples")) {
            if (!file.startsWith(Checkout.root().resolve("bundles"))
                    || file.toString().contains("/src/test/")) {
                SOURCES.add(tokens(Files.readString(file)));
            }
        }
        for (Path file : sources("bundles", "launcher", "itests", "testkit", "examples", "benchmarks")) {
            String source = Files.readString(file);
            NAMES.addAll(List.of(source.split("\\W+")));
            if (file.endsWith("MBeans.java")) {
                NAMES.addAll(List.of(source.split("\\W+(get)?"))); // The attributes.
            }
            LITERAL.matcher(source).results().forEach(literal -> LITERALS.add(literal.group(1)));
        }
    }

    private static List<Path> sources(String... folders) throws IOException {
        List<Path> sources = new ArrayList<>();
        for (String folder : folders) {
            Path top = Checkout.root().resolve(folder);
            Files.walkFileTree(top, new SimpleFileVisitor<>() {
                // Other tests and modules make and delete files there meanwhile.
                @Override
                public FileVisitResult preVisitDirectory(Path each, BasicFileAttributes attributes) {
                    return each.endsWith("target") ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                    if (file.toString().endsWith(".java") || file.toString().endsWith(".c")) {
                        sources.add(file);
                    }
                    return FileVisitResult.CONTINUE;
                }
            });
        }
        return sources;
    }

    /** Drops the layout and the comments, which a page has of its own. */
    private static String tokens(String code) {
        return TOKEN.matcher(code)
                .results()
                .map(MatchResult::group)
                .filter(token -> !token.startsWith("//") && !token.startsWith("/*"))
                .map(token -> " " + token + " ")
                .collect(joining());
    }

    /** Between two paragraphs of the block the source may have more, such as its set-up and its assertions. */
    private static boolean quotes(String block, String source) {
        int position = 0;
        for (String paragraph : block.split("\n\n", -1)) {
            String wanted = tokens(paragraph);
            int start = source.indexOf(wanted, position);
            if (start < 0) {
                return false;
            }
            position = start + wanted.length();
        }
        return true;
    }

    @Test
    void aQuotationMayDifferInLayoutAndCommentsAndInNothingElse() {
        String source = tokens("int a = f(\"x // y\");\ncheck(a);\n/* h(a); */ g(a,\n 1); // h(a);");

        assertThat(quotes("int a = f(\"x // y\");   // why\n\ng(a, 1);\n", source))
                .isTrue();
        assertThat(List.of("f(\"x // z\");", "f(\"x // y\");\ng(a, 1);", "g(a, 1);\n\ncheck(a);", "h(a);", "heck(a);"))
                .noneMatch(block -> quotes(block, source));
    }

    @ParameterizedTest
    @MethodSource("pages")
    void codeIsQuotedFromATestOrAnExample(Page page) {
        for (Page.Block block : page.blocks()) {
            assertThat(block.language())
                    .as("the language of this block in %s, which is text for what is no code:%n%s", page, block.text())
                    .isIn("java", "c", "console", "sh", "properties", "ini", "yaml", "text", "");
            if (block.text().matches("(?s).*(\\./backplane (?!\\[)|scripts/).*")) {
                assertThat(block.language())
                        .as("in %s:%n%s", page, block.text())
                        .isIn("sh", "console");
            }
            if (List.of("java", "c").contains(block.language())) {
                assertThat(SOURCES.stream().anyMatch(source -> quotes(block.text(), source)))
                        .withFailMessage(
                                "No test or example has this block of %s. Make them agree, or add a test that runs it to %s:%n%s",
                                page, getClass().getPackageName(), block.text())
                        .isTrue();
            }
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void linksLeadToFilesAndHeadings(Page page) throws IOException {
        for (String link : page.links()) {
            if (!link.startsWith("https:")) {
                String[] parts = link.split("#", 2);
                Path target = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
                assertThat(target).as("%s in %s", link, page).exists();
                if (parts.length == 2) {
                    assertThat(Page.at(target).anchors())
                            .as("%s in %s", link, page)
                            .contains(parts[1]);
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theScriptsAndFoldersThatAPageNamesExist(Page page) {
        for (String path :
                page.find("(?<![\\w/.-])(scripts|examples|launcher|itests|testkit|benchmarks)(/[\\w.-]*\\w)+")) {
            assertThat(Checkout.root().resolve(path.replaceFirst("/target(/.*)?$", "")))
                    .as("in %s", page)
                    .exists();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theTypesAndMethodsThatAPageNamesExist(Page page) {
        List<String> names = page.find("(?<=`)([A-Z][a-z]\\w*|context|(with|unsafe)[A-Z]\\w*)(\\.\\w+)*(?=[`(])");

        assertThat(names.stream().filter(name -> !NAMES.containsAll(List.of(name.split("\\.")))))
                .as("names in %s that no source has", page)
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theBuildMakesTheArchivesThatAPageNames(Page page) {
        for (String path : page.find("[\\w/-]+/target/[\\w.-]+-SNAPSHOT[\\w.]*\\w")) {
            assertThat(Checkout.root().resolve(path)).as("in %s", page).exists();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void scriptsAreGivenWhatTheirUsageOffers(Page page) throws IOException {
        for (String call : page.find("scripts/(?!maven|test [A-Za-z])[\\w-]+( +[\\w-]+)+")) {
            List<String> words = List.of(call.split(" +"));
            String usage = Files.readAllLines(Checkout.root().resolve(words.getFirst())).stream()
                    .filter(line -> line.startsWith("# " + words.getFirst()))
                    .collect(joining(" "));
            assertThat(usage.split("[^\\w/-]+"))
                    .as("%s in %s", call, page)
                    .containsAll(
                            words.stream().filter(word -> !word.matches("\\d+")).toList());
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theTestsAndPropertiesInItsShellBlocksExist(Page page) {
        Page blocks = new Page(page.file(), String.join("", page.blocks("sh")));

        assertThat(blocks.find("\\b[A-Z]\\w+Test\\b")).allMatch(NAMES::contains, "is a test");
        assertThat(blocks.find("(?<=-D)backplane[\\w.-]*")).allMatch(LITERALS::contains, "is read by something");
    }

    /** {@link ReferenceTables} ties the table of commands to the product. The examples' own are not in it, and
     * {@code module:ranker} is how the pages' settings name a module. */
    @ParameterizedTest
    @MethodSource("pages")
    void theCommandsThatAPageNamesExistWithThoseOptions(Page page) throws IOException {
        Page reference = Page.named("docs/commands.md");
        for (String call : page.find("\\b(?!module:ranker)(" + SCOPES + "):[a-z][\\w-]*[^`;\n]*")) {
            String name = call.split("[^\\w:-]", 2)[0];
            String synopsis = reference.rowNames().stream()
                    .filter(row -> (row + " ").startsWith(name + " "))
                    .findFirst()
                    .orElse("");

            assertThat(!synopsis.isEmpty() || LITERALS.contains(name))
                    .withFailMessage("%s in %s is no command", name, page)
                    .isTrue();
            assertThat((synopsis + " --json --help").split("[^\\w-]+"))
                    .as("%s in %s", call, page)
                    .containsAll(Stream.of(call.split("[^\\w-]+"))
                            .filter(word -> word.startsWith("--"))
                            .toList());
        }
    }

    @Test
    void theReadmeListsEveryPage() throws IOException {
        List<Page> pages = Page.all();

        assertThat(pages.getFirst().links())
                .containsAll(pages.stream().skip(1).map(page -> "docs/" + page).toList());
    }
}
