package org.backplane.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The start script as a child process, with a home and a temporary folder of its own and no locale. */
public final class Launch {
    public record Outcome(int status, String out, String err) {
        /** Returns each line of a clean run as JSON. */
        public List<JsonNode> json() throws IOException {
            assertThat(this).extracting(Outcome::status, Outcome::err).containsExactly(0, "");
            List<JsonNode> values = new ArrayList<>();
            for (String line : out.lines().toList()) {
                values.add(new ObjectMapper().readTree(line));
            }
            return values;
        }
    }

    private final Path folder;
    private final Map<String, String> environment = new HashMap<>();

    public Launch(Path folder) throws IOException {
        this.folder = folder;
        Files.createDirectories(temporary());
    }

    public static String script() {
        return Checkout.home().resolve("bin/backplane").toString();
    }

    public Path temporary() {
        return folder.resolve("tmp");
    }

    public Launch with(String variable, Object value) {
        environment.put(variable, value.toString());
        return this;
    }

    public ProcessBuilder builder(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        Map<String, String> child = builder.environment();
        child.keySet().retainAll(Set.of("PATH"));
        child.put("JAVA_HOME", System.getProperty("java.home"));
        child.put("XDG_STATE_HOME", folder.resolve("state").toString());
        child.put("XDG_CACHE_HOME", folder.resolve("cache").toString());
        child.put("HOME", folder.toString());
        child.put("BACKPLANE_PROBE_TIMEOUT", "100s"); // Large libraries load slowly beside other tests.
        child.putAll(environment);
        child.merge("JAVA_OPTS", " -XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + temporary(), String::concat);
        return builder;
    }

    public Outcome run(String... arguments) throws Exception {
        return runWithInput("", arguments);
    }

    public Outcome runWithInput(String input, String... arguments) throws Exception {
        Path in = Files.writeString(Files.createTempFile(folder, "in", ""), input);
        Path out = Files.createTempFile(folder, "out", "");
        Path err = Files.createTempFile(folder, "err", "");
        Process process = builder(Stream.concat(Stream.of("sh", script()), Stream.of(arguments))
                        .toList())
                .redirectInput(in.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        try {
            return new Outcome(process.waitFor(), Files.readString(out), Files.readString(err));
        } finally {
            process.destroyForcibly();
        }
    }
}
