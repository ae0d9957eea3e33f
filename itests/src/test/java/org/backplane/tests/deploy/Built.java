package org.backplane.tests.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;

/** What the build has made, and the tools that unpack it. */
final class Built {
    static final String VERSION = System.getProperty("backplane.test.version");

    private Built() {}

    static Path file(String pattern) {
        Path file = Checkout.root().resolve(pattern.formatted(VERSION));
        assertThat(file).as("build the whole project first").exists();
        return file;
    }

    /** Unpacks an archive that holds one folder, and returns that. */
    static Path unpack(Path archive, Path folder) throws Exception {
        Files.createDirectories(folder);
        run(new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", folder.toString()));
        try (Stream<Path> top = Files.list(folder)) {
            return top.findFirst().orElseThrow().toRealPath();
        }
    }

    /** Runs a command that must succeed, and returns its output. */
    static String run(ProcessBuilder command) throws Exception {
        Process process = command.redirectErrorStream(true).start();
        try {
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.waitFor()).as(output).isZero();
            return output;
        } finally {
            process.destroyForcibly();
        }
    }

    /** Returns a kernel library whose function {@code shift} adds the number. */
    static byte[] kernel(Path folder, int shift) throws Exception {
        Needs.cCompiler();
        return Files.readAllBytes(
                CCompiler.compile("deploy/kernel.c", folder.resolve("shift" + shift + ".so"), "-DSHIFT=" + shift));
    }
}
