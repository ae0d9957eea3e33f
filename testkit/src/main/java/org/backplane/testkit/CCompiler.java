package org.backplane.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Compiles C sources that are class-path resources into shared libraries. */
public final class CCompiler {
    private CCompiler() {}

    public static boolean isInstalled() {
        return Stream.of(requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "cc")));
    }

    /** Writes the library, whose file name is also its soname. */
    public static Path compile(String resource, Path library, String... flags)
            throws IOException, InterruptedException {
        Files.createDirectories(library.getParent());
        List<String> command =
                new ArrayList<>(List.of("cc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-pthread"));
        command.addAll(List.of("-x", "c", "-", "-x", "none", "-o", library.toString()));
        command.add("-Wl,--no-as-needed,-soname," + library.getFileName());
        command.addAll(List.of(flags));
        Process compiler = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (InputStream source = requireNonNull(CCompiler.class.getResourceAsStream("/" + resource), resource);
                OutputStream in = compiler.getOutputStream()) {
            source.transferTo(in);
        }
        String output = new String(compiler.getInputStream().readAllBytes(), UTF_8);
        if (compiler.waitFor() != 0) {
            throw new IOException("cc failed on " + resource + ":\n" + output);
        }
        return library;
    }
}
