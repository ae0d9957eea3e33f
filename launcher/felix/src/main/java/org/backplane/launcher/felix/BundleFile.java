package org.backplane.launcher.felix;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A bundle to install at the start.
 *
 * @param location its name in the framework
 */
public record BundleFile(String location, Content content) {
    /** Opens a bundle's jar. */
    @FunctionalInterface
    public interface Content {
        InputStream open() throws IOException;
    }

    public static BundleFile of(Path jar) {
        return new BundleFile(jar.toUri().toString(), () -> Files.newInputStream(jar));
    }

    /** Returns whether it is one of Felix's or OSGi's, which start before Backplane's own. */
    boolean isPlatform() {
        return location.startsWith("org.", location.lastIndexOf('/') + 1);
    }
}
