package org.backplane.example.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;

/** Compiles the kernel of {@code examples/kernel} with a factor. */
final class ScaleKernel {
    private ScaleKernel() {}

    static Path compile(Path folder, String factor) throws Exception {
        String text = Files.readString(Path.of("../kernel/scale.c")).replace("FACTOR 2.0f", "FACTOR " + factor);
        Path source = Files.writeString(folder.resolve("scale.c"), text);
        Path library = folder.resolve(factor + ".so");
        Process compiler = new ProcessBuilder("cc", "-shared", "-fPIC", source.toString(), "-o", library.toString())
                .redirectErrorStream(true)
                .start();
        assertThat(compiler.getInputStream()).isEmpty();
        assertThat(compiler.waitFor()).isZero();
        return library;
    }
}
