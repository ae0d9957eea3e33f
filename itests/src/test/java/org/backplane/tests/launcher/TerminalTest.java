package org.backplane.tests.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.backplane.testkit.Background;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The interactive shell on a pseudo-terminal, which util-linux's {@code script} provides. */
class TerminalTest {
    private static final String PROMPT = "backplane> ";
    private static final String UP = "\033OA";
    private static final String LINE_START = "\001";
    private static final String END_OF_INPUT = "\004";

    @TempDir
    Path folder;

    private Process process;
    private final StringBuilder screen = new StringBuilder();

    private void open(String arguments) throws Exception {
        Needs.require(Files.isExecutable(Path.of("/usr/bin/script")), "needs script from util-linux");
        // A build that runs as a background job ignores SIGINT, and the shell would inherit that.
        String command = "stty cols 200 rows 50; exec env --default-signal=INT sh \"$START\" " + arguments;
        process = new Launch(folder)
                .with("TERM", "xterm")
                .with("START", Launch.script())
                .builder(List.of("script", "--quiet", "--return", "--command", command, "/dev/null"))
                .redirectErrorStream(true)
                .start();
        expect(PROMPT);
    }

    @AfterEach
    void kill() {
        if (process != null) {
            process.destroyForcibly();
        }
    }

    private void type(String keys) throws IOException {
        process.getOutputStream().write(keys.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    private void expect(String text) throws Exception {
        int from = screen.length();
        Background.run(() -> {
                    while (screen.indexOf(text, from) < 0) {
                        int next = process.getInputStream().read();
                        assertThat(next)
                                .as("the shell ended before '%s':%n%s", text, screen)
                                .isNotNegative();
                        screen.append((char) next);
                    }
                })
                .result();
    }

    private void enter(String keys, String output) throws Exception {
        type(keys + "\r");
        expect(output);
        expect(PROMPT);
    }

    @Test
    void aClientCompletesInItsServerAndCtrlCEndsOnlyTheCommand() throws Exception {
        try (Running server = Running.server(new Launch(folder).with("BACKPLANE_STATE", folder.resolve("s")))) {
            open("-Dbackplane.state=s client");
            enter("backend:inf\tzl\t--js\t", "{\"name\":\"zlib\"");
            type("word = kept; while { true } { echo ${word}! }\r");
            expect("kept!");
            type("\003");
            expect("interrupted");
            expect(PROMPT);
            enter("echo still $word", "still kept");
            type("exit\r");

            assertThat(process.waitFor()).isZero();
            assertThat(server.process().isAlive()).isTrue();
        }
    }

    @Test
    void completesEditsSurvivesErrorsAndRemembers() throws Exception {
        Files.createFile(folder.resolve("some-file.so"));
        open("");
        enter("backend:inf\tzl\t--js\t", "{\"name\":\"zlib\"");
        enter("backend:swap zlib some-f\t", "some-file.so is empty");
        enter("crc32 a" + LINE_START + "checksum:", "e8b7be43");
        type(END_OF_INPUT);
        assertThat(process.waitFor()).isZero();
        assertThat(screen).doesNotContain("WARNING");

        open("");
        enter(UP, "e8b7be43");
        type("exit\r");
        assertThat(process.waitFor()).isZero();
    }
}
