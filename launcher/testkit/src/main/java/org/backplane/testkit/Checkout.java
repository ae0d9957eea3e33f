package org.backplane.testkit;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;

/** Where things are in the checkout, which the system property {@code backplane.test.root} names. */
public final class Checkout {
    private Checkout() {}

    public static Path root() {
        return Path.of(requireNonNull(System.getProperty("backplane.test.root"), "backplane.test.root is not set"));
    }

    /** Returns the folder that the launcher runs from. */
    public static Path home() {
        return root().resolve("launcher/main/target/backplane");
    }

    /** Returns a built bundle by its artifact id. */
    public static Path bundle(String artifact) {
        Path managed = home().resolve("bundles/managed").resolve(artifact + ".jar");
        return Files.exists(managed) ? managed : home().resolve("bundles").resolve(artifact + ".jar");
    }
}
