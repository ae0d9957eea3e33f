package org.backplane.tests.platform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.fail;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A launcher that takes one command after another on its standard input. Tests share it, since it is slow to start. */
final class EmulatedShell {
    private static final String END = "end-of-output";

    private final Process process;
    private final Path errors;
    private final Writer in;
    private final BufferedReader out;

    EmulatedShell(ProcessBuilder launcher, Path errors) throws IOException {
        this.errors = errors;
        this.process = launcher.redirectError(errors.toFile()).start();
        this.in = process.outputWriter(UTF_8);
        this.out = process.inputReader(UTF_8);
    }

    /** Runs a command, and returns the lines that it printed. One that fails ends the launcher. */
    List<String> run(String command) throws IOException {
        in.write(command + "\necho " + END + "\n");
        in.flush();
        List<String> lines = new ArrayList<>();
        for (String line = out.readLine(); !END.equals(line); line = out.readLine()) {
            if (line == null) {
                fail("the launcher ended in %s, after %s:%n%s", command, lines, errors());
            }
            lines.add(line);
        }
        return lines;
    }

    JsonNode json(String command) throws IOException {
        return new ObjectMapper().readTree(run(command + " --json").getFirst());
    }

    /** Runs a command that may fail, and returns its report, or else its message. */
    String attempt(String command) throws IOException {
        return String.join("\n", run("try { " + command + " } { echo $exception }"));
    }

    String errors() throws IOException {
        return new String(Files.readAllBytes(errors), UTF_8);
    }

    /** Ends the input, and returns the exit status. */
    int finish() throws IOException, InterruptedException {
        try {
            in.close();
            return process.waitFor();
        } finally {
            process.destroyForcibly();
        }
    }
}
