package org.backplane.resolver;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.BundleWiring;

/**
 * Loads a backend's classes, and all that they name, while its bundle still can.
 *
 * <p>After an update the old bundle's class loader can load nothing more, not even through its imports. A call that is
 * still running would fail with {@code NoClassDefFoundError} on a path that it had not taken before, which is typically
 * an error path. The JVM never asks a loader twice for a class, so asking now is enough. Nothing is initialised.
 */
final class ClassPreloader {

    private static final Set<ClassLoader> DONE =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private ClassPreloader() {}

    static void preload(Bundle bundle) throws IOException {
        BundleWiring wiring = bundle.adapt(BundleWiring.class);
        ClassLoader loader = wiring == null ? null : wiring.getClassLoader();
        if (loader == null || DONE.contains(loader)) {
            return;
        }
        Set<String> names = new HashSet<>();
        BundleFiles.visit(
                wiring,
                "*.class",
                (_, content) -> collectNames(new DataInputStream(new ByteArrayInputStream(content)), names));
        // Every class loader takes these from its parent, whatever has become of its bundle.
        names.removeIf(name -> name.startsWith("java/"));
        for (String name : names) {
            try {
                Class.forName(name.replace('/', '.'), false, loader);
            } catch (ClassNotFoundException | LinkageError _) {
                // A build-time annotation or an optional import. It could not have been loaded later either.
            }
        }
        DONE.add(loader);
    }

    /** Reads the constant pool, as section 4.4 of the JVM specification lays it out. */
    private static void collectNames(DataInputStream classFile, Set<String> names) throws IOException {
        classFile.skipNBytes(8);
        int count = classFile.readUnsignedShort();
        Map<Integer, String> texts = new HashMap<>();
        List<Integer> classes = new ArrayList<>();
        for (int index = 1; index < count; index++) {
            int tag = classFile.readUnsignedByte();
            switch (tag) {
                case 1 -> texts.put(index, classFile.readUTF());
                case 7 -> classes.add(classFile.readUnsignedShort());
                case 8, 16, 19, 20 -> classFile.skipNBytes(2);
                case 15 -> classFile.skipNBytes(3);
                case 3, 4, 9, 10, 11, 12, 17, 18 -> classFile.skipNBytes(4);
                case 5, 6 -> {
                    classFile.skipNBytes(8);
                    index++;
                }
                default -> throw new IOException("a class file has the unknown constant tag " + tag);
            }
        }
        classes.stream().flatMap(index -> Stream.ofNullable(texts.get(index))).forEach(names::add);
        texts.values().forEach(text -> collectFromDescriptor(text, names));
    }

    /** Takes each {@code Lsome/Class;}. Other text gives at worst a name that is not found. */
    private static void collectFromDescriptor(String text, Set<String> names) {
        for (int from = 0, end; (end = text.indexOf(';', from)) >= 0; from = end + 1) {
            int start = text.indexOf('L', Math.max(from, text.lastIndexOf('<', end)), end);
            if (start >= 0) {
                names.add(text.substring(start + 1, end));
            }
        }
    }
}
