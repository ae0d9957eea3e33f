package org.backplane.tests.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.backplane.tests.support.Dialogue;
import org.backplane.tests.support.Launch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Bundles in the {@code deploy} folder that import from one another. */
class DependentBundlesTest {
    @TempDir
    Path folder;

    private Path deploy(String name, String header) throws IOException {
        String headers = "Manifest-Version: 1.0\nBundle-ManifestVersion: 2\nBundle-SymbolicName: %s\n%s\n"
                .formatted(name, header);
        Manifest manifest = new Manifest(new ByteArrayInputStream(headers.getBytes(UTF_8)));
        Path jar = Files.createDirectories(folder.resolve("deploy")).resolve(name + ".jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        return jar;
    }

    private static void awaitImporter(Dialogue shell, String state) throws Exception {
        while (!shell.type("lb -s importer\n").await("|importer").contains("|" + state)) {
            Thread.sleep(50);
        }
    }

    @Test
    void aBundleStartsAgainWhenWhatItImportsComesBack() throws Exception {
        deploy("importer", "Import-Package: shared");
        Path exporter = deploy("exporter", "Export-Package: shared");
        Process process = new Launch(folder)
                .builder(List.of("sh", Launch.script(), "-Dbackplane.deploy=" + exporter.getParent()))
                .redirectErrorStream(true)
                .start();
        try {
            Dialogue shell = new Dialogue(process.getOutputStream(), process.getInputStream());
            awaitImporter(shell, "Active");

            Files.delete(exporter);
            awaitImporter(shell, "Installed");

            deploy("successor", "Export-Package: shared");
            awaitImporter(shell, "Active");
        } finally {
            process.destroyForcibly().waitFor();
        }
    }
}
