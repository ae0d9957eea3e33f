package org.backplane.tests.deploy;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.backplane.tests.support.Launch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The KAR in Karaf on JDK 23, with no set-up. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class StockKarafTest {
    @Test
    void theKarInstallsALibraryLoadsAndRolesHold(@TempDir Path folder) throws Exception {
        try (Karaf karaf = new Karaf(folder.resolve("karaf"), new Launch(folder).with("JAVA_HOME", jdk23()))) {
            karaf.start("--enable-native-access=ALL-UNNAMED");
            karaf.await("kar:list", () -> karaf.run("admin", "kar:list").status() == 0);
            karaf.admin("kar:install "
                    + Built.file("features/target/backplane-features-%s.kar").toUri());
            karaf.admin("feature:install backplane-examples");

            assertThat(karaf.admin("backend:reload zlib; checksum:crc32 a")).contains("e8b7be43 (zlib)");
            assertThat(karaf.run("viewer", "backend:health --json; backend:disable zlib")
                            .text())
                    .contains("{\"healthy\":true", "needs the role admin");
        }
    }

    private static Path jdk23() {
        String named = System.getenv("BACKPLANE_TEST_JDK23");
        if (named != null) {
            return Path.of(named);
        }
        String cache = requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache");
        Path jdk = Path.of(cache, "backplane-test/jdk23/lib/jvm");
        assumeTrue(Files.isDirectory(jdk), "needs a JDK 23 in BACKPLANE_TEST_JDK23");
        return jdk;
    }
}
