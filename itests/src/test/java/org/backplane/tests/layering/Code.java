package org.backplane.tests.layering;

import aQute.bnd.osgi.Analyzer;
import aQute.bnd.osgi.ClassDataCollector;
import aQute.bnd.osgi.Clazz;
import aQute.bnd.osgi.Descriptors.TypeRef;
import aQute.bnd.osgi.EmbeddedResource;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** What bnd reads in class files. A method is named as {@code org/backplane/api/Finding.code}, with its overloads. */
final class Code {
    final Set<String> nativeMethods = new TreeSet<>();
    final Set<String> publicInterfaces = new TreeSet<>();
    final Map<String, Set<String>> calls = new TreeMap<>();

    Code(List<Part> parts) throws Exception {
        try (Analyzer analyzer = new Analyzer()) {
            for (Part part : parts) {
                for (String name : part.classes().keySet()) {
                    byte[] bytes = part.entries().get(name + ".class");
                    read(name, new Clazz(analyzer, name + ".class", new EmbeddedResource(bytes, 0)));
                }
            }
        }
    }

    private void read(String name, Clazz type) throws Exception {
        type.parseClassFileWithCollector(new ClassDataCollector() {
            private Set<String> callees = new HashSet<>();

            @Override
            public void method(Clazz.MethodDef method) {
                callees = calls.computeIfAbsent(name + "." + method.getName(), _ -> new HashSet<>());
                if (Modifier.isNative(method.getAccess())) {
                    nativeMethods.add(name + "." + method.getName());
                }
            }

            @Override
            public void referenceMethod(int access, TypeRef owner, String method, String descriptor) {
                callees.add(owner.getBinary() + "." + method);
            }
        });
        if (type.isPublic() && type.isInterface() && !type.isAnnotation()) {
            publicInterfaces.add(name);
        }
    }

    /** Returns all that a method calls, directly or through others. It follows no lambda and no override. */
    Set<String> reachedFrom(String method) {
        return reachedFrom(method, calls);
    }

    static Set<String> reachedFrom(String start, Map<String, Set<String>> edges) {
        Set<String> reached = new HashSet<>();
        Deque<String> open = new ArrayDeque<>(List.of(start));
        while (!open.isEmpty()) {
            edges.getOrDefault(open.pop(), Set.of()).stream()
                    .filter(reached::add)
                    .forEach(open::push);
        }
        return reached;
    }
}
