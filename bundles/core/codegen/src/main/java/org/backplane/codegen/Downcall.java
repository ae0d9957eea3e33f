package org.backplane.codegen;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.type.TypeMirror;
import org.backplane.api.LibraryVersion;
import org.backplane.binding.Leaf;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Symbol;
import org.backplane.runtime.Linkage;

/** One method of a binding that calls a C function. */
record Downcall(
        String id,
        int group,
        Member method,
        List<Linkage.Variant> variants,
        Optional<Incoming> result,
        List<Outgoing> arguments) {
    private static final Pattern SYMBOL = Pattern.compile("[A-Za-z_.$][A-Za-z0-9_.$]*");
    private static final Pattern BOUND = Pattern.compile("(\\d{1,9}(\\.\\d{1,9}){0,2})?");

    static Downcall read(Member method, String id, int group, CTypes types, Callbacks callbacks) {
        ExecutableElement element = method.element();
        Mistake.check(element.getTypeParameters().isEmpty(), element, "a C function cannot have type parameters");
        Mistake.check(
                !element.isVarArgs(), element, "variadic C functions cannot be bound; for a pointer, use an array");
        List<Outgoing> arguments = new ArrayList<>();
        for (int i = 0; i < method.parameters().size(); i++) {
            TypeMirror type = method.type().getParameterTypes().get(i);
            arguments.add(
                    Outgoing.of(types, callbacks, type, method.parameters().get(i), method.has(Leaf.class)));
        }
        Optional<Incoming> result =
                method.returnsVoid() ? Optional.empty() : Optional.of(Incoming.of(types, method.returnType(), element));
        return new Downcall(id, group, method, variantsOf(method), result, arguments);
    }

    private static List<Linkage.Variant> variantsOf(Member method) {
        ExecutableElement element = method.element();
        List<Linkage.Variant> variants = new ArrayList<>();
        for (Symbol symbol : element.getAnnotationsByType(Symbol.class)) {
            String name = symbol.value().isEmpty() ? method.name() : symbol.value();
            Mistake.check(SYMBOL.matcher(name).matches(), element, "'" + name + "' is not a C symbol");
            for (String bound : List.of(symbol.since(), symbol.before())) {
                Mistake.check(BOUND.matcher(bound).matches(), element, "'" + bound + "' is not a version such as 12.3");
            }
            Linkage.Variant variant = new Linkage.Variant(name, symbol.since(), symbol.before());
            Mistake.check(startsBeforeEnd(variant, variant), element, "'since' must be lower than 'before'");
            Mistake.check(
                    variants.stream()
                            .noneMatch(other -> startsBeforeEnd(variant, other) && startsBeforeEnd(other, variant)),
                    element,
                    "the version ranges of its @Symbol annotations overlap");
            variants.add(variant);
        }
        return variants.isEmpty() ? List.of(new Linkage.Variant(method.name(), "", "")) : variants;
    }

    private static boolean startsBeforeEnd(Linkage.Variant starting, Linkage.Variant ending) {
        return ending.before().isEmpty()
                || new LibraryVersion(starting.since()).compareTo(new LibraryVersion(ending.before())) < 0;
    }

    boolean isGated() {
        return !variants.getFirst().since().isEmpty()
                || !variants.getFirst().before().isEmpty();
    }

    boolean mayBeMissing() {
        return isGated() || method.has(OptionalFunction.class);
    }

    /** Returns the name of its address's component, and of the local that holds it while binding. */
    String addressName() {
        return id + "$address";
    }

    String addressField() {
        return "$group" + group + "." + addressName();
    }

    void writeConstant(Source out) {
        String descriptor = Incoming.descriptor(
                result.map(Incoming::layout), arguments.stream().map(Outgoing::layout));
        out.line(
                "private static final MethodHandle %s$handle = Ffm.downcall(%s, %s);",
                id, descriptor, method.has(Leaf.class));
    }

    /** Returns the expression that finds its address. */
    String link() {
        String symbols = isGated()
                ? variants.stream()
                        .map(each -> "new Linkage.Variant(\"%s\", \"%s\", \"%s\")"
                                .formatted(each.symbol(), each.since(), each.before()))
                        .collect(joining(", "))
                : "\"" + variants.getFirst().symbol() + "\"";
        return "$linkage.link(\"%s\", %s, %s)".formatted(id, method.has(OptionalFunction.class), symbols);
    }

    void writeMethod(Source out) {
        boolean returnsStruct = result.filter(Incoming::byValue).isPresent();
        StringJoiner passed = new StringJoiner(", ").add(addressField());
        if (returnsStruct) {
            passed.add("(java.lang.foreign.SegmentAllocator) $arena");
        }
        arguments.forEach(argument -> passed.add(argument.value()));
        String assignment = result.map(value -> "%s $result = (%1$s) ".formatted(value.carrier()))
                .orElse("");

        method.openOverride(out);
        if (mayBeMissing()) {
            out.open("if (%s.address() == 0)", addressField())
                    .line("throw $linkage.unsupported(\"%s\");", id)
                    .close();
        }
        boolean arena = returnsStruct || arguments.stream().anyMatch(Outgoing::needsArena);
        out.open(arena ? "try (Arena $arena = Arena.ofConfined())" : "try");
        arguments.forEach(argument -> out.lines(argument.before()));
        out.line("%s%s$handle.invokeExact(%s);", assignment, id, passed);
        arguments.forEach(argument -> out.lines(argument.after()));
        result.ifPresent(value -> out.line("return %s;", value.toJava().apply("$result")));
        out.next("catch (Throwable $failure)")
                .line("throw Ffm.unchecked($failure);")
                .close();
        out.close();
    }
}
