package org.backplane.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** TVM's compiler and runtimes, from the pinned wheels. */
public final class TvmCompiler {
    private TvmCompiler() {}

    /** Returns a search path that has the runtimes of TVM and TVM-FFI. */
    public static String runtimes() throws IOException {
        return searchPath("apache-tvm", "apache-tvm-ffi");
    }

    /** Runs a Python script that may import TVM and must succeed, and returns what it has printed. */
    public static String run(Path script, Object... arguments) throws IOException, InterruptedException {
        Needs.cCompiler();
        ProcessBuilder builder = new ProcessBuilder(Stream.concat(Stream.of("python3", script), Stream.of(arguments))
                .map(Object::toString)
                .toList());
        builder.environment()
                .put("PYTHONPATH", runtimes() + ":" + searchPath("numpy", "ml-dtypes", "typing-extensions"));
        Path errors = Files.createTempFile("python", ".log");
        try {
            Process python = builder.redirectError(errors.toFile()).start();
            String output = new String(python.getInputStream().readAllBytes(), UTF_8);
            assertThat(python.waitFor())
                    .as("%s%s", output, Files.readString(errors))
                    .isZero();
            return output;
        } finally {
            Files.delete(errors);
        }
    }

    private static String searchPath(String... wheels) throws IOException {
        List<String> folders = new ArrayList<>();
        for (String wheel : wheels) {
            folders.add(Needs.wheel(wheel).toString());
        }
        return String.join(":", folders);
    }
}
