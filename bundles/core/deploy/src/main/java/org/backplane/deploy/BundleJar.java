package org.backplane.deploy;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipException;
import org.backplane.api.Finding;
import org.backplane.deploy.folder.Refusal;
import org.backplane.deploy.folder.Snapshot;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;

/** A snapshot that is a whole bundle. */
record BundleJar(Snapshot snapshot, String symbolicName, Optional<String> fragmentHost, boolean exports) {
    static BundleJar of(Snapshot snapshot) throws Refusal {
        // The index at the end shows that the last byte has come, and the checksums that all before it have.
        try (JarFile jar = new JarFile(snapshot.copy().toFile(), false)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                try (CheckedInputStream in = new CheckedInputStream(jar.getInputStream(entry), new CRC32())) {
                    in.transferTo(OutputStream.nullOutputStream());
                    if (in.getChecksum().getValue() != entry.getCrc()) {
                        throw new ZipException(entry.getName() + " has a wrong checksum");
                    }
                }
            }
            Manifest manifest = requireNonNullElse(jar.getManifest(), new Manifest());
            String name = name(manifest, Constants.BUNDLE_SYMBOLICNAME)
                    .orElseThrow(() -> malformed(snapshot, "it has no Bundle-SymbolicName", "build it with bnd"));
            checkVersion(snapshot, name(manifest, Constants.BUNDLE_VERSION).orElse(""));
            return new BundleJar(
                    snapshot,
                    name,
                    name(manifest, Constants.FRAGMENT_HOST),
                    name(manifest, Constants.EXPORT_PACKAGE).isPresent());
        } catch (IOException e) {
            throw new Refusal(
                    Finding.Code.TRUNCATED,
                    snapshot.file() + " is not a whole jar (" + e.getMessage() + "): waiting for it to change",
                    "copy it in again, if its copy has failed",
                    Refusal.Retry.ON_RESTART);
        }
    }

    private static void checkVersion(Snapshot snapshot, String version) throws Refusal {
        try {
            Version.parseVersion(version);
        } catch (IllegalArgumentException _) {
            throw malformed(
                    snapshot,
                    "its Bundle-Version '" + version + "' is not an OSGi version",
                    "write three numbers and a qualifier with dots between them, such as 1.0.0.SNAPSHOT");
        }
    }

    static Refusal malformed(Snapshot snapshot, String cause, String fix) {
        return Refusal.of(
                snapshot.file(), List.of(new Finding(Finding.Code.CHECK_FAILED, cause, fix)), Refusal.Retry.ON_RESTART);
    }

    private static Optional<String> name(Manifest manifest, String header) {
        return Optional.ofNullable(manifest.getMainAttributes().getValue(header))
                .map(clause -> clause.split(";", 2)[0].strip());
    }

    InputStream open() throws IOException {
        return Files.newInputStream(snapshot.copy());
    }
}
