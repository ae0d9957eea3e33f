package org.backplane.resolver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.WeakHashMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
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

    // Sections 4.1 and 4.4 of the JVM specification
    private static final int MAJOR_VERSION = 6;
    private static final int TEXT_TAG = 1;
    private static final int CLASS_TAG = 7;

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
        BundleFiles.visit(wiring, "*.class", (_, content) -> collectNames(content, names));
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

    /** Takes the names from the constant pool, which has all that the class refers to. */
    private static void collectNames(byte[] classFile, Set<String> names) {
        // ASM refuses a version that is newer than itself, though the pool's layout does not depend on that.
        classFile[MAJOR_VERSION + 1] = (byte) Opcodes.V22;
        ClassReader reader = new ClassReader(classFile);
        char[] buffer = new char[reader.getMaxStringLength()];
        for (int index = 1; index < reader.getItemCount(); index++) {
            int offset = reader.getItem(index);
            int tag = offset == 0 ? 0 : classFile[offset - 1];
            if (tag == CLASS_TAG) {
                names.add(reader.readUTF8(offset, buffer));
            } else if (tag == TEXT_TAG) {
                collectFromDescriptor(
                        new String(classFile, offset + 2, reader.readUnsignedShort(offset), UTF_8), names);
            }
        }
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
