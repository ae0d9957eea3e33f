package org.backplane.testkit;

import java.io.File;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the jars of Maven artifacts on the test's class path, so that a framework can install them as bundles. */
public final class Artifacts {
    private Artifacts() {}

    /**
     * Returns the jar of an artifact id, such as {@code backplane-device-api}.
     *
     * @throws IllegalArgumentException if the class path has no such jar
     */
    public static Path find(String artifact) {
        Pattern name = Pattern.compile(Pattern.quote(artifact) + "(-\\d.*)?\\.jar");
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(File::new)
                .filter(file -> name.matcher(file.getName()).matches())
                .map(file -> file.toPath().toAbsolutePath())
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the class path has no jar of " + artifact
                        + ": add it as a dependency, and run the test after the package phase, as mvn verify does"));
    }
}
