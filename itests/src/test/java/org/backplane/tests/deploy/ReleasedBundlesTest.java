package org.backplane.tests.deploy;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.backplane.tests.support.Checkout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;

/**
 * The checksum example of the release 0d03658 runs in the distribution. Its source, generated code and manifests are kept
 * in {@code released} as that release made them, less the annotations for bnd, and no processor or bnd touches them here. That they compile, with
 * {@code ReleasedApiTest}, shows that the classes of the release link.
 */
class ReleasedBundlesTest {
    @TempDir
    Path folder;

    private Path build(String name, Path... classPath) throws IOException {
        Path source = Checkout.root().resolve("itests/src/test/resources/released/" + name);
        Path classes = folder.resolve(name);
        Path jar = folder.resolve(name + ".jar");
        try (Stream<Path> files = Files.list(source)) {
            Stream<Path> sources = files.filter(file -> file.toString().endsWith(".java"));
            run(
                    "javac",
                    Stream.concat(
                            Stream.of(
                                    "-proc:none",
                                    "-d",
                                    classes,
                                    "-cp",
                                    Stream.of(classPath).map(Path::toString).collect(joining(File.pathSeparator))),
                            sources));
        }
        Stream<?> components =
                Files.exists(source.resolve("OSGI-INF")) ? Stream.of("-C", source, "OSGI-INF") : Stream.empty();
        run(
                "jar",
                Stream.concat(
                        Stream.of("-cfm", jar, source.resolve("META-INF/MANIFEST.MF"), "-C", classes, "."),
                        components));
        return jar;
    }

    private static void run(String tool, Stream<?> arguments) {
        StringWriter output = new StringWriter();
        PrintWriter out = new PrintWriter(output);
        int status = ToolProvider.findFirst(tool)
                .orElseThrow()
                .run(out, out, arguments.map(Object::toString).toArray(String[]::new));
        assertThat(status).as("%s", output).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Felix", "Equinox"})
    void theReleasedContractAndBackendResolveAndAnswer(String name) throws Exception {
        Path core = Checkout.home().resolve("bundles/backplane-api.jar");
        Path contract = build("checksum-api", core);
        List<Path> jars = new ArrayList<>(PlainFramework.jars());
        jars.removeIf(jar -> jar.toString().matches(".*checksum-(api|zlib|java).*"));
        jars.addAll(List.of(contract, build("checksum-zlib", core, contract)));

        try (PlainFramework framework = new PlainFramework(name, folder)) {
            List<Bundle> bundles = new ArrayList<>();
            for (Path jar : jars) {
                bundles.add(framework.context().installBundle(jar.toUri().toString()));
            }
            // As a backend that implements each family's contracts imports them.
            bundles.add(framework
                    .context()
                    .installBundle("provider", new ByteArrayInputStream(importerOfEveryReleasedPackage())));
            for (Bundle bundle : bundles) {
                bundle.start();
            }

            assertThat(framework.run("checksum:crc32 a")).contains("e8b7be43 (zlib)");
        }
    }

    private static byte[] importerOfEveryReleasedPackage() throws IOException {
        List<String> imports = new ArrayList<>();
        try (Stream<Path> lists = Files.list(Checkout.root().resolve("itests/src/test/resources/released/exports"))) {
            for (Path list : lists.toList()) {
                for (String line : Files.readAllLines(list)) {
                    String[] words = line.split(" ", -1);
                    if (words[0].equals("package")) {
                        imports.add(
                                words[1] + ";version=\"[1.0,1.1)\"" + (words.length > 3 ? ";status=" + words[3] : ""));
                    }
                }
            }
        }
        Manifest manifest = new Manifest();
        Map.of(
                        "Manifest-Version",
                        "1.0",
                        "Bundle-ManifestVersion",
                        "2",
                        "Bundle-SymbolicName",
                        "provider",
                        "Import-Package",
                        String.join(",", imports))
                .forEach(manifest.getMainAttributes()::putValue);
        ByteArrayOutputStream jar = new ByteArrayOutputStream();
        new JarOutputStream(jar, manifest).close();
        return jar.toByteArray();
    }
}
