package org.backplane.tests.layering;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import aQute.bnd.header.Parameters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.backplane.api.Contract;
import org.backplane.tests.support.Checkout;

/**
 * One built jar of the product, in memory.
 *
 * @param name its folder below {@code bundles}, such as {@code nvidia/cuda}
 */
record Part(String name, Path jar, Attributes headers, Map<String, byte[]> entries) {
    static List<Part> all() throws IOException {
        Path bundles = Checkout.root().resolve("bundles");
        String suffix = "-" + System.getProperty("backplane.test.version") + ".jar";
        List<Part> parts = new ArrayList<>();
        try (var found = Files.find(
                bundles,
                4,
                (file, _) ->
                        file.toString().endsWith(suffix) && !file.getParent().endsWith("tests/target"))) {
            for (Path jar : found.toList()) {
                parts.add(read(bundles.relativize(jar).subpath(0, 2).toString(), jar));
            }
        }
        return parts;
    }

    private static Part read(String name, Path file) throws IOException {
        try (JarFile jar = new JarFile(file.toFile())) {
            Map<String, byte[]> entries = new TreeMap<>();
            for (JarEntry entry : jar.stream().toList()) {
                entries.put(entry.getName(), jar.getInputStream(entry).readAllBytes());
            }
            return new Part(name, file, jar.getManifest().getMainAttributes(), entries);
        }
    }

    String family() {
        return name.substring(0, name.indexOf('/'));
    }

    boolean isCore() {
        return family().equals("core");
    }

    boolean isApi() {
        return name.endsWith("/api");
    }

    boolean isBackend() {
        return header("Provide-Capability").contains(Contract.BACKEND_NAMESPACE);
    }

    /** Returns the names in a header, without their attributes. */
    Set<String> header(String header) {
        return new Parameters(requireNonNullElse(headers.getValue(header), "")).keySet();
    }

    /** Returns each class as text, in which the constant pool shows every name and string that it uses. */
    Map<String, String> classes() {
        Map<String, String> classes = new TreeMap<>();
        entries.forEach((entry, bytes) -> {
            if (entry.startsWith("org/backplane/") && entry.endsWith(".class")) {
                classes.put(entry.replace(".class", ""), new String(bytes, ISO_8859_1));
            }
        });
        return classes;
    }

    @Override
    public String toString() {
        return name;
    }

    boolean exports(String className) {
        String folder = className.substring(0, className.lastIndexOf('/'));
        return header("Export-Package").contains(folder.replace('/', '.'));
    }
}
