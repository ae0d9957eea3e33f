package org.backplane.tests.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Types each page's {@code console} blocks, and compares the standard output with theirs, where {@code ...} stands for
 * any text.
 */
class TranscriptsTest {
    private static final Pattern STEP =
            Pattern.compile("(?ms)^(\\$|backplane>) (.*?)\n(.*?)(?=^\\$ |^backplane> |\\z)");
    private static final String END = "end-of-the-command";

    @TempDir
    Path folder;

    private Launch launch;
    private Path errors;
    private Process shell;

    static Stream<Page> pages() throws IOException {
        return Page.all().stream().filter(page -> !page.blocks("console").isEmpty());
    }

    @BeforeEach
    void checkOut() throws Exception {
        Needs.cCompiler();
        launch = ReadersCheckout.in(folder);
        errors = folder.resolve("errors");
    }

    @AfterEach
    void leaveTheShell() throws InterruptedException {
        if (shell != null) {
            shell.destroyForcibly().waitFor();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theOutputIsAsShown(Page page) throws Exception {
        for (MatchResult step :
                STEP.matcher(String.join("", page.blocks("console"))).results().toList()) {
            String command = step.group(2);
            if (command.equals("./backplane")) {
                shell = start("exec ./backplane");
            } else if (step.group(1).equals("$")) {
                run(command, step.group(3));
            } else {
                type(command, step.group(3));
            }
        }
    }

    private Process start(String command) throws IOException {
        return launch.builder(List.of("sh", "-ec", command))
                .redirectError(ProcessBuilder.Redirect.appendTo(errors.toFile()))
                .start();
    }

    /** A command may fail if the page shows what it says then. */
    private void run(String command, String expected) throws Exception {
        Process process = start(command);
        try {
            process.getOutputStream().close();
            compare(command, new String(process.getInputStream().readAllBytes(), UTF_8), expected);
            assertThat(process.waitFor() == 0 || !expected.isEmpty())
                    .as("%s%n%s", command, Files.readString(errors))
                    .isTrue();
        } finally {
            process.destroyForcibly();
        }
    }

    private void type(String command, String expected) throws IOException {
        shell.outputWriter(UTF_8).append(command + "\necho " + END + "\n").flush();
        BufferedReader lines = shell.inputReader(UTF_8);
        StringBuilder output = new StringBuilder();
        for (String line = lines.readLine(); !END.equals(line); line = lines.readLine()) {
            assertThat(line)
                    .as("%s ended the shell:%n%s", command, Files.readString(errors))
                    .isNotNull();
            output.append(line).append('\n');
        }
        compare(command, output.toString(), expected);
    }

    private void compare(String command, String output, String expected) throws IOException {
        String pattern = Stream.of(expected.strip().split("\\.\\.\\.", -1))
                .map(Pattern::quote)
                .collect(joining("(?s:.*)"));
        assertThat(output.strip())
                .as("%s%n%s", command, Files.readString(errors))
                .matches(pattern);
    }
}
