package org.backplane.tests.support;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.backplane.runtime.Platform;
import org.backplane.testkit.CCompiler;

/** What tests need of the host. Under {@code scripts/test} a lack fails the test, and otherwise skips it. */
public final class Needs {
    private Needs() {}

    public static void require(boolean present, String lack) {
        if (Boolean.getBoolean("backplane.test.strict")) {
            assertThat(present).withFailMessage(lack).isTrue();
        }
        assumeTrue(present, lack);
    }

    public static void cCompiler() {
        require(
                Platform.current().filter(Platform::isLinux).isPresent() && CCompiler.isInstalled(),
                "needs Linux and a C compiler named cc");
    }

    /** Returns a pinned wheel, unpacked as in {@code site-packages}. */
    public static Path wheel(String name) throws IOException {
        return wheel("", name);
    }

    /** Returns a wheel for another platform, by that one's name in {@code scripts/test-platform}. */
    public static Path wheel(String platform, String name) throws IOException {
        List<String> pins = new ArrayList<>();
        try (DirectoryStream<Path> lists =
                Files.newDirectoryStream(Checkout.root().resolve("scripts/wheels/" + platform), "*.txt")) {
            for (Path list : lists) {
                pins.addAll(Files.readAllLines(list));
            }
        }
        String pin = pins.stream()
                .filter(line -> line.startsWith(name + "=="))
                .findFirst()
                .orElseThrow();
        String cache = requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache");
        Path folder = Path.of(
                requireNonNullElse(System.getenv("BACKPLANE_TEST_WHEELS"), cache + "/backplane-test/wheels"),
                platform,
                pin);
        require(Files.isDirectory(folder), "needs the wheel " + pin + ": run scripts/fetch-wheels " + platform);
        return folder.toRealPath();
    }
}
