package org.backplane.tests.deploy;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.backplane.tests.support.Checkout;

/** Builds {@code examples/standalone} outside the checkout, offline, on what {@code mvn install} would leave. */
final class StandaloneProject {
    private StandaloneProject() {}

    /** Returns the contract's bundle and the backend's. */
    static List<Path> build(Path folder) throws Exception {
        Path repository = folder.resolve("repository");
        Path shared = Path.of(System.getProperty("backplane.test.repository"));
        linkAllBut("org", shared, repository);
        linkAllBut("backplane", shared.resolve("org"), repository.resolve("org"));
        install(repository, "backplane", ".", false);
        install(repository, "backplane-bom", "bom", false);
        install(repository, "backplane-api", "bundles/core/api", true);
        install(repository, "backplane-codegen", "bundles/core/codegen", true);

        Path project = folder.resolve("project");
        Built.run(new ProcessBuilder("cp", "-R", Checkout.root() + "/examples/standalone", project.toString()));
        ProcessBuilder maven = new ProcessBuilder(
                        System.getProperty("backplane.test.maven") + "/bin/mvn",
                        "--batch-mode",
                        "--offline",
                        "-Dmaven.repo.local=" + repository,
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
        return List.of(
                project.resolve("api/target/geometry-api-1.0.0.jar"),
                project.resolve("libm/target/geometry-libm-1.0.0.jar"));
    }

    private static void linkAllBut(String name, Path from, Path to) throws IOException {
        Files.createDirectories(to);
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(from, each -> !each.endsWith(name))) {
            for (Path entry : entries) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }

    private static void install(Path repository, String artifact, String module, boolean jar) throws IOException {
        Path folder = Files.createDirectories(repository.resolve("org/backplane/" + artifact + "/" + Built.VERSION));
        String name = artifact + "-" + Built.VERSION;
        Files.copy(Built.file(module + "/pom.xml"), folder.resolve(name + ".pom"));
        if (jar) {
            Files.copy(Built.file(module + "/target/" + name + ".jar"), folder.resolve(name + ".jar"));
        }
    }
}
