package org.backplane.codegen;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import org.backplane.api.LibraryVersion;
import org.backplane.binding.Binding;
import org.backplane.binding.Callback;
import org.backplane.binding.Leaf;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.backplane.binding.Upcall;
import org.backplane.binding.VersionSource;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * Writes the implementation of a {@link Binding}: a constant handle for each function, which all generations share,
 * and its address in a field of the instance.
 */
final class BindingWriter {
    /** Addresses are kept in nested records of this many, since a constructor takes at most 127 longs. */
    private static final int GROUP_SIZE = 100;

    private final Subject subject;
    private final Names names = new Names();
    private final CTypes types = new CTypes(names);
    private final Callbacks callbacks;
    private final List<Downcall> functions = new ArrayList<>();
    /** The methods that call no C function, with the expression that each returns. */
    private final Map<Member, String> others = new LinkedHashMap<>();

    private @Nullable Member versionSource;

    private BindingWriter(Subject subject) {
        this.subject = subject;
        this.callbacks = new Callbacks(subject, types, names);
    }

    static void write(Subject subject, Source out) {
        BindingWriter writer = new BindingWriter(subject);
        List<Member> methods = subject.methodsOf(subject.type());
        methods.forEach(method -> subject.attempt(() -> writer.read(method)));
        if (subject.isSound()) {
            methods.stream()
                    .filter(method -> method.has(Supports.class))
                    .forEach(flag -> subject.attempt(() -> writer.readFlag(flag)));
            writer.functions.forEach(function -> subject.attempt(() -> writer.requireVersionSource(function)));
            writer.writeClass(out);
        }
    }

    private void read(Member method) {
        boolean describesFunction = method.element().getAnnotationsByType(Symbol.class).length > 0
                || method.has(Leaf.class)
                || method.has(OptionalFunction.class);
        boolean makesUpcall = CTypes.is(method.returnType(), Upcall.class);
        Mistake.check(
                !describesFunction || (method.isAbstract() && !method.has(Supports.class) && !makesUpcall),
                method.element(),
                "@Symbol, @Leaf and @OptionalFunction belong on an abstract method that calls a C function");
        if (method.has(VersionSource.class)) {
            readVersionSource(method);
        } else if (method.isAbstract() && makesUpcall) {
            readUpcallFactory(method);
        } else if (method.isAbstract() && !method.has(Supports.class)) {
            functions.add(Downcall.read(
                    method, names.unique(method.element()), functions.size() / GROUP_SIZE, types, callbacks));
        }
    }

    private void readVersionSource(Member method) {
        Mistake.check(
                !method.isAbstract()
                        && method.parameters().isEmpty()
                        && CTypes.is(method.returnType(), LibraryVersion.class),
                method.element(),
                "@VersionSource belongs on a default method that takes nothing and returns LibraryVersion");
        Mistake.check(versionSource == null, method.element(), "a binding has only one @VersionSource");
        versionSource = method;
    }

    private void readUpcallFactory(Member method) {
        List<? extends TypeMirror> made = ((DeclaredType) method.returnType()).getTypeArguments();
        List<? extends TypeMirror> taken = method.type().getParameterTypes();
        Optional<TypeElement> callback =
                taken.size() == 1 ? CTypes.annotated(taken.getFirst(), Callback.class) : Optional.empty();
        Mistake.check(
                callback.isPresent()
                        && made.size() == 1
                        && callback.equals(CTypes.annotated(made.getFirst(), Callback.class)),
                method.element(),
                "a method that returns Upcall<T> takes one T, which is a @Callback interface");
        others.put(
                method,
                "$linkage.upcall(" + callbacks.constantFor(callback.orElseThrow()) + ", " + method.arguments() + ")");
    }

    private void readFlag(Member flag) {
        ExecutableElement element = flag.element();
        Mistake.check(
                flag.isAbstract()
                        && flag.parameters().isEmpty()
                        && flag.returnType().getKind() == TypeKind.BOOLEAN,
                element,
                "@Supports belongs on an abstract method that takes nothing and returns boolean");
        String name = requireNonNull(element.getAnnotation(Supports.class)).value();
        List<Downcall> named = functions.stream()
                .filter(function -> function.method().name().equals(name))
                .toList();
        List<String> known =
                functions.stream().map(function -> function.method().name()).toList();
        Mistake.check(
                !named.isEmpty(),
                element,
                "this binding has no function " + name
                        + UserText.suggestion(name, known).orElse(""));
        Mistake.check(
                named.size() == 1, element, name + " is overloaded: give each form a name of its own, and @Symbol");
        Mistake.check(
                named.getFirst().mayBeMissing(),
                element,
                name + " is always there: mark it @OptionalFunction or give it a version range");
        others.put(flag, named.getFirst().addressField() + ".address() != 0");
    }

    private void requireVersionSource(Downcall function) {
        Mistake.check(
                !function.isGated() || versionSource != null,
                function.method().element(),
                "a version range needs a @VersionSource method in the binding");
    }

    private void writeClass(Source out) {
        String components = groups().keySet().stream()
                .map(group -> ", %s.$Group%s $group%2$s".formatted(subject.className(), group))
                .collect(joining());
        subject.openClass(out, "Calls one load of a native library.", "Linkage $linkage" + components);
        groups().forEach((group, names) ->
                out.line("record $Group%s(MemorySegment %s) {}", group, String.join(", MemorySegment ", names)));
        types.structs().forEach(struct -> struct.writeLayout(out));
        callbacks.writeConstants(out);
        functions.forEach(function -> function.writeConstant(out));
        writeFactory(out);
        functions.forEach(function -> function.writeMethod(out));
        others.forEach((method, value) -> {
            method.openOverride(out);
            out.line("return %s;", value).close();
        });
        types.structs().forEach(struct -> struct.writeAccessors(out));
        callbacks.writeAdapters(out);
        out.close();
    }

    /** They are made once. The JIT compiler usually removes one that each call makes, but not in every run. */
    private static String segmentsOf(List<String> addresses) {
        return addresses.stream()
                .map(name -> "MemorySegment.ofAddress(" + name + ")")
                .collect(Collectors.joining(", "));
    }

    private Map<Integer, List<String>> groups() {
        return functions.stream()
                .collect(Collectors.groupingBy(
                        Downcall::group, TreeMap::new, Collectors.mapping(Downcall::addressName, Collectors.toList())));
    }

    /** Links the functions that every version has, asks those for the version, and then links the rest. */
    private void writeFactory(Source out) {
        String create = groups().entrySet().stream()
                .map(group -> ", new $Group" + group.getKey() + "(" + segmentsOf(group.getValue()) + ")")
                .collect(joining("", "new " + subject.className() + "($linkage", ")"));
        subject.openFactory(out, "Linkage $linkage");
        functions.forEach(function ->
                out.line("long %s = %s;", function.addressName(), function.isGated() ? "0" : function.link()));
        out.line("$linkage.verify();");
        if (versionSource != null) {
            out.line("$linkage.setVersion(%s.%s());", create, versionSource.name());
            functions.stream()
                    .filter(Downcall::isGated)
                    .forEach(function -> out.line("%s = %s;", function.addressName(), function.link()));
            out.line("$linkage.verify();");
        }
        out.line("return %s;", create).close();
    }
}
