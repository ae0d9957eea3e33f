package org.backplane.tests.support;

import static java.util.Objects.requireNonNull;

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

    /** Returns the folder of a family's fixtures and stand-ins in C. */
    public static Path resources(String family) {
        return root().resolve("bundles/" + family + "/tests/src/test/resources");
    }

    /** Returns the folder of the C sources that the stand-ins of several families share. */
    public static Path sharedC() {
        return root().resolve("test-support/src/main/c");
    }
}
