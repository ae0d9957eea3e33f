package org.backplane.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.backplane.embedded.application.Application;
import org.backplane.testkit.Artifacts;
import org.backplane.testkit.CCompiler;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** {@link Application} in a JVM of its own, packed as people pack theirs. */
@EnabledOnOs(OS.LINUX)
class ApplicationTest {
    private static final String VERSION = System.getProperty("backplane.test.version");
    private static final String MAIN = Application.class.getName();
    private static final String MAIN_FILE = MAIN.replace('.', '/');

    @TempDir
    Path folder;

    private Path kernel;
    private Path temporary;

    @BeforeEach
    void compile() throws Exception {
        kernel = CCompiler.compile("shift.c", folder.resolve("kernels/libshift.so"), "-DSHIFT=100");
        temporary = Files.createDirectory(folder.resolve("tmp"));
    }

    @Test
    void aMavenProjectWithTheOneDependencyRunsAndTheNextRunRemovesWhatItLeft() throws Exception {
        Path project = Files.createDirectory(folder.resolve("my project"));
        Files.copy(
                Path.of("src/test/java", MAIN_FILE + ".java"),
                Files.createDirectories(project.resolve("src/main/java")).resolve("Application.java"));
        try (var pom = getClass().getResourceAsStream("/application-pom.xml")) {
            Files.copy(pom, project.resolve("pom.xml"));
        }
        Path repository = installedArtifacts();
        try {
            run(
                    project,
                    System.getProperty("backplane.test.maven") + "/bin/mvn",
                    "--quiet",
                    "--batch-mode",
                    "--offline",
                    "-Dmaven.repo.local=" + repository,
                    "-Dbackplane.version=" + VERSION,
                    "compile");
            String classPath = "target/classes" + File.pathSeparator + Files.readString(project.resolve("class-path"));

            assertThat(java(project, "-cp", classPath, MAIN)).isEqualTo("100\n101\n");
            List<Path> left = list(temporary);
            java(project, "-cp", classPath, MAIN);

            assertThat(left).hasSize(1);
            assertThat(list(temporary)).hasSize(1).doesNotContainAnyElementsOf(left);
        } finally {
            // JUnit would warn of each link that leads out of its temporary folder.
            run(folder, "find", repository.toString(), "-type", "l", "-delete");
        }
    }

    @Test
    void aSpringBootJarRuns() throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Main-Class", "org.springframework.boot.loader.launch.JarLauncher");
        manifest.getMainAttributes().putValue("Start-Class", MAIN);
        Path jar = folder.resolve("application.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
                JarFile loader =
                        new JarFile(Artifacts.find("spring-boot-loader").toFile())) {
            for (JarEntry entry : loader.stream().toList()) {
                if (!entry.getName().equals(JarFile.MANIFEST_NAME)) {
                    store(out, entry.getName(), loader.getInputStream(entry).readAllBytes());
                }
            }
            store(out, "BOOT-INF/classes/", new byte[0]);
            store(
                    out,
                    "BOOT-INF/classes/" + MAIN_FILE + ".class",
                    Files.readAllBytes(Path.of("target/test-classes", MAIN_FILE + ".class")));
            for (Path library : libraries()) {
                store(out, "BOOT-INF/lib/" + library.getFileName(), Files.readAllBytes(library));
            }
        }

        assertThat(java(folder, "-jar", jar.toString())).isEqualTo("100\n101\n");
    }

    private static void store(JarOutputStream jar, String name, byte[] content) throws IOException {
        CRC32 crc = new CRC32();
        crc.update(content);
        JarEntry entry = new JarEntry(name);
        entry.setMethod(JarEntry.STORED);
        entry.setSize(content.length);
        entry.setCrc(crc.getValue());
        jar.putNextEntry(entry);
        jar.write(content);
    }

    /** Returns the jar of this module, and those of its dependencies. */
    private static List<Path> libraries() throws IOException {
        String dependencies = Files.readString(Path.of("target/application-class-path"));
        return Stream.concat(
                        Stream.of("target/backplane-embedded-" + VERSION + ".jar"),
                        Stream.of(dependencies.split(File.pathSeparator)))
                .map(name -> Path.of(name).toAbsolutePath())
                .toList();
    }

    /** Returns a repository with what {@code mvn install} would leave, and links to the others' artifacts. */
    private Path installedArtifacts() throws IOException {
        Path repository = folder.resolve("repository");
        Path shared = Path.of(System.getProperty("backplane.test.repository"));
        linkAllBut("org", shared, repository);
        linkAllBut("backplane", shared.resolve("org"), repository.resolve("org"));
        install(repository, "backplane", Path.of("../../pom.xml"), ".pom");
        for (Path jar : libraries()) {
            String artifact = jar.getFileName().toString().replace("-" + VERSION + ".jar", "");
            if (artifact.startsWith("backplane-")) {
                install(repository, artifact, jar, ".jar");
                // The jar is in its module's target folder, or in a repository if this module is built alone.
                Path pom = jar.getParent().endsWith("target")
                        ? jar.getParent().resolveSibling("pom.xml")
                        : jar.resolveSibling(artifact + "-" + VERSION + ".pom");
                install(repository, artifact, pom, ".pom");
            }
        }
        return repository;
    }

    private static void install(Path repository, String artifact, Path file, String suffix) throws IOException {
        Path version = Files.createDirectories(repository.resolve("org/backplane/" + artifact + "/" + VERSION));
        Files.copy(file, version.resolve(artifact + "-" + VERSION + suffix));
    }

    private static void linkAllBut(String name, Path from, Path to) throws IOException {
        Files.createDirectories(to);
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(from, each -> !each.endsWith(name))) {
            for (Path entry : entries) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }

    private String java(Path workingFolder, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + temporary,
                "-Dbackplane.cache=" + folder.resolve("cache"),
                "-Dbackplane.log.level=info",
                "-Dbackplane.probe.timeout=100s"));
        command.addAll(List.of(arguments));
        command.add(kernel.toString());
        return run(workingFolder, command.toArray(String[]::new));
    }

    /** Runs a command that must succeed, and returns its standard output. */
    private String run(Path workingFolder, String... command) throws Exception {
        Path out = folder.resolve("out");
        Path err = folder.resolve("err");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(workingFolder.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
        builder.environment().remove("MAVEN_BASEDIR");
        Process process = builder.start();
        try {
            assertThat(process.waitFor())
                    .as(() -> Stream.of(out, err)
                            .map(ApplicationTest::read)
                            .toList()
                            .toString())
                    .isZero();
            return read(out);
        } finally {
            process.destroyForcibly();
        }
    }

    private static String read(Path file) {
        return org.assertj.core.util.Files.contentOf(file.toFile(), "UTF-8");
    }
}
