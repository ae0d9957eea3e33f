package org.backplane.tests.deploy;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.backplane.tests.support.Checkout;

/** Builds {@code examples/standalone} outside the checkout, offline, on what {@code mvn install} would leave. */
final class StandaloneProject {
    private static final Pattern MODULE = Pattern.compile("<module>(.*)</module>");
    private static final Pattern OWN_ARTIFACT = Pattern.compile("(?m)^  <artifactId>(.*)</artifactId>");

    private StandaloneProject() {}

    /** Returns the contract's bundle and the backend's. */
    static List<Path> build(Path folder) throws Exception {
        Path project = build(folder, "libm");
        return List.of(
                project.resolve("api/target/geometry-api-1.0.0.jar"),
                project.resolve("libm/target/geometry-libm-1.0.0.jar"));
    }

    /** Builds and tests one module, with those that it needs, and returns the project's folder. */
    static Path build(Path folder, String module) throws Exception {
        Path repository = folder.resolve("repository");
        Path shared = Path.of(System.getProperty("backplane.test.repository"));
        linkAllBut("org", shared, repository);
        linkAllBut("backplane", shared.resolve("org"), repository.resolve("org"));
        install(repository, ".");
        for (String each : MODULE.matcher(Files.readString(Built.file("pom.xml")))
                .results()
                .map(found -> found.group(1))
                .toList()) {
            install(repository, each);
        }

        Path project = folder.resolve("project");
        Built.run(new ProcessBuilder("cp", "-R", Checkout.root() + "/examples/standalone", project.toString()));
        ProcessBuilder maven = new ProcessBuilder(
                        System.getProperty("backplane.test.maven") + "/bin/mvn",
                        "--batch-mode",
                        "--offline",
                        "-Dmaven.repo.local=" + repository,
                        "--projects",
                        module,
                        "--also-make",
                        "package")
                .directory(project.toFile());
        maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
        maven.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
        maven.environment().remove("MAVEN_BASEDIR");
        try {
            Built.run(maven);
        } finally {
            // JUnit would warn of each link that leads out of its temporary folder.
            Built.run(new ProcessBuilder("find", repository.toString(), "-type", "l", "-delete"));
        }
        return project;
    }

    private static void linkAllBut(String name, Path from, Path to) throws IOException {
        Files.createDirectories(to);
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(from, each -> !each.endsWith(name))) {
            for (Path entry : entries) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }

    /** Installs a module's POM, and its jar if it has built one. */
    private static void install(Path repository, String module) throws IOException {
        Path pom = Built.file(module + "/pom.xml");
        String artifact = OWN_ARTIFACT
                .matcher(Files.readString(pom))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        Path folder = Files.createDirectories(repository.resolve("org/backplane/" + artifact + "/" + Built.VERSION));
        String name = artifact + "-" + Built.VERSION;
        Files.copy(pom, folder.resolve(name + ".pom"));
        Path jar = pom.resolveSibling("target/" + name + ".jar");
        if (Files.exists(jar)) {
            Files.copy(jar, folder.resolve(name + ".jar"));
        }
    }
}
