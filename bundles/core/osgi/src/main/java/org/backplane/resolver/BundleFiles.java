package org.backplane.resolver;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.backplane.runtime.Platform;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.Constants;
import org.osgi.framework.wiring.BundleWiring;

/** Reads what a bundle holds, through the framework and never through its jar's path. */
final class BundleFiles {
    interface Visitor {
        void visit(String name, byte[] content) throws IOException;
    }

    private BundleFiles() {}

    /** Returns the libraries that a bundle and its fragments carry for this platform, by name. */
    static Map<String, URL> libraries(Bundle bundle) {
        Map<String, URL> files = new TreeMap<>();
        for (URL entry : entries(bundle, Platform.require().bundleFolder())) {
            String name = entry.getPath().substring(entry.getPath().lastIndexOf('/') + 1);
            if (!name.isEmpty()) {
                files.putIfAbsent(name, entry);
            }
        }
        return files;
    }

    /** {@code Bundle.findEntries} would try to resolve the bundle, and could make another thread's update fail for that. */
    private static List<URL> entries(Bundle bundle, String folder) {
        // The wiring only adds the fragments' files: while the bundle is being resolved, it may list nothing at all.
        Enumeration<String> paths = bundle.getEntryPaths(folder);
        Stream<URL> own = Stream.ofNullable(paths)
                .flatMap(all -> Collections.list(all).stream())
                .flatMap(path -> Stream.ofNullable(bundle.getEntry(path)));
        Stream<URL> wired = Stream.ofNullable(bundle.adapt(BundleWiring.class))
                .flatMap(wiring -> Stream.ofNullable(wiring.findEntries(folder, "*", 0)))
                .flatMap(List::stream);
        return Stream.concat(own, wired).toList();
    }

    /** Visits the files on a bundle's own class path whose names match, in order. The system bundle has none. */
    static void visit(@Nullable BundleWiring wiring, String pattern, Visitor visitor) throws IOException {
        ClassLoader loader = wiring == null ? null : wiring.getClassLoader();
        if (wiring == null || loader == null || wiring.getBundle().getBundleId() == Constants.SYSTEM_BUNDLE_ID) {
            return;
        }
        int own = BundleWiring.LISTRESOURCES_LOCAL | BundleWiring.LISTRESOURCES_RECURSE;
        for (String name : new TreeSet<>(wiring.listResources("/", pattern, own))) {
            if (!name.endsWith("/") && !name.startsWith("native/")) {
                try (InputStream in = loader.getResourceAsStream(name)) {
                    if (in != null) {
                        visitor.visit(name, in.readAllBytes());
                    }
                }
            }
        }
    }

    /** Writes one jar with these bundles and all that they import from, for a JVM that has no framework. */
    static void writeClassPath(Collection<Bundle> bundles, Path jar) throws IOException {
        SequencedSet<BundleWiring> wirings = new LinkedHashSet<>();
        bundles.forEach(bundle -> addWithImports(bundle.adapt(BundleWiring.class), wirings));
        Set<String> written = new HashSet<>(Set.of("META-INF/MANIFEST.MF"));
        try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(jar.toFile())))) {
            out.setLevel(Deflater.NO_COMPRESSION);
            for (BundleWiring wiring : wirings) {
                visit(wiring, "*", (name, content) -> {
                    if (written.add(name)) {
                        out.putNextEntry(new ZipEntry(name));
                        out.write(content);
                    }
                });
            }
        }
    }

    private static void addWithImports(@Nullable BundleWiring wiring, Set<BundleWiring> all) {
        if (wiring != null && all.add(wiring)) {
            for (String namespace : List.of("osgi.wiring.package", "osgi.wiring.bundle")) {
                Stream.ofNullable(wiring.getRequiredWires(namespace))
                        .flatMap(List::stream)
                        .forEach(wire -> addWithImports(wire.getProviderWiring(), all));
            }
        }
    }
}
