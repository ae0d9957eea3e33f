package org.backplane.codegen;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.TypeElement;
import org.backplane.binding.Callback;
import org.backplane.runtime.CallbackType;

/** The callback interfaces that one binding uses, and the adapters through which native code calls them. */
final class Callbacks {
    private record Adapter(
            String id, TypeElement type, Member method, List<Incoming> parameters, Optional<CType.Scalar> result) {}

    private final Subject subject;
    private final CTypes types;
    private final Names names;
    private final Map<TypeElement, Adapter> adapters = new LinkedHashMap<>();

    Callbacks(Subject subject, CTypes types, Names names) {
        this.subject = subject;
        this.types = types;
        this.names = names;
    }

    /** Returns the name of the {@link CallbackType} constant for an interface. */
    String constantFor(TypeElement callback) {
        return adapters.computeIfAbsent(callback, this::read).id() + "$type";
    }

    private Adapter read(TypeElement callback) {
        List<Member> methods =
                subject.methodsOf(callback).stream().filter(Member::isAbstract).toList();
        Mistake.check(
                callback.getKind() == ElementKind.INTERFACE
                        && methods.size() == 1
                        && callback.getTypeParameters().isEmpty(),
                callback,
                "@Callback belongs on an interface with one abstract method and no type parameters");
        Member method = methods.getFirst();
        Optional<CType.Scalar> result = CTypes.scalar(method.returnType());
        Mistake.check(
                method.returnsVoid() || result.isPresent(),
                method.element(),
                "a callback returns void, a primitive or a MemorySegment, since nothing could free anything else");
        List<Incoming> parameters = new ArrayList<>();
        for (int i = 0; i < method.parameters().size(); i++) {
            parameters.add(Incoming.of(
                    types,
                    method.type().getParameterTypes().get(i),
                    method.parameters().get(i)));
        }
        return new Adapter(names.unique(callback), callback, method, parameters, result);
    }

    void writeConstants(Source out) {
        for (Adapter adapter : adapters.values()) {
            out.line(
                    "private static final CallbackType %s$type = CallbackType.of(MethodHandles.lookup(), \"%1$s$call\", %s.class, %s, %sL);",
                    adapter.id(),
                    adapter.type().getQualifiedName(),
                    Incoming.descriptor(
                            adapter.result().map(CType::layout),
                            adapter.parameters().stream().map(Incoming::layout)),
                    requireNonNull(adapter.type().getAnnotation(Callback.class)).onFailure());
        }
    }

    void writeAdapters(Source out) {
        adapters.values().forEach(adapter -> write(adapter, out));
    }

    private static void write(Adapter adapter, Source out) {
        StringJoiner declared = new StringJoiner(", ").add(adapter.type().getQualifiedName() + " $callback");
        StringJoiner passed = new StringJoiner(", ");
        for (int i = 0; i < adapter.parameters().size(); i++) {
            Incoming parameter = adapter.parameters().get(i);
            declared.add(parameter.carrier() + " $" + i);
            passed.add(parameter.toJava().apply("$" + i));
        }
        String call = "$callback." + adapter.method().name() + "(" + passed + ")";
        String carrier = adapter.result().map(CType.Scalar::carrier).orElse("void");
        out.blank().open("private static %s %s$call(%s) throws Throwable", carrier, adapter.id(), declared);
        if (adapter.result().equals(Optional.of(CType.Scalar.POINTER))) {
            out.line("return Ffm.callbackResult(%s);", call);
        } else {
            out.line("%s%s;", adapter.result().isPresent() ? "return " : "", call);
        }
        out.close();
    }
}
