package org.backplane.deploy;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipException;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;

/** A private copy of a whole bundle, which nobody can change between the check and the installation. */
record BundleJar(Path copy, String symbolicName, Optional<String> fragmentHost) {
    /**
     * Copies and checks a file.
     *
     * @throws IOException if it is not a whole jar, as while it is being written
     * @throws BundleException if it is one, but no bundle
     */
    static BundleJar of(Path file, Path copy) throws IOException, BundleException {
        Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING);
        // The index at the end shows that the last byte has come, and the checksums that all before it have.
        try (JarFile jar = new JarFile(copy.toFile(), false)) {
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
                    .orElseThrow(() -> new BundleException("it has no Bundle-SymbolicName: build it with bnd"));
            return new BundleJar(copy, name, name(manifest, Constants.FRAGMENT_HOST));
        }
    }

    private static Optional<String> name(Manifest manifest, String header) {
        return Optional.ofNullable(manifest.getMainAttributes().getValue(header))
                .map(clause -> clause.split(";", 2)[0].strip());
    }
}
