package org.backplane.codegen;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.annotation.processing.ProcessingEnvironment;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.util.ElementFilter;
import org.backplane.runtime.GeneratedClass;

/** An annotated interface that a class is being written for. */
final class Subject {
    private final ProcessingEnvironment environment;
    private final TypeElement type;
    private final String qualifiedClassName;
    private boolean sound = true;

    Subject(ProcessingEnvironment environment, TypeElement type, GeneratedClass kind) {
        this.environment = environment;
        this.type = type;
        this.qualifiedClassName =
                kind.nameFor(environment.getElementUtils().getBinaryName(type).toString());
    }

    TypeElement type() {
        return type;
    }

    String qualifiedClassName() {
        return qualifiedClassName;
    }

    String className() {
        return qualifiedClassName.substring(qualifiedClassName.lastIndexOf('.') + 1);
    }

    String packageName() {
        return environment
                .getElementUtils()
                .getPackageOf(type)
                .getQualifiedName()
                .toString();
    }

    /** Runs one step and reports its mistake, so that a single compilation shows the mistakes of every method. */
    void attempt(Runnable step) {
        try {
            step.run();
        } catch (Mistake mistake) {
            mistake.report(environment.getMessager());
            sound = false;
        }
    }

    boolean isSound() {
        return sound;
    }

    void requirePlainInterface(Class<?> annotation) {
        String role = "@" + annotation.getSimpleName();
        Mistake.check(type.getKind() == ElementKind.INTERFACE, type, role + " belongs on an interface");
        Mistake.check(type.getTypeParameters().isEmpty(), type, role + " cannot have type parameters");
        Mistake.check(
                Collections.disjoint(type.getModifiers(), Set.of(Modifier.PRIVATE, Modifier.SEALED)),
                type,
                role + " cannot be private or sealed, since a generated class implements it");
    }

    boolean isAutoCloseable() {
        TypeElement closeable = environment.getElementUtils().getTypeElement(AutoCloseable.class.getName());
        return environment.getTypeUtils().isSubtype(type.asType(), closeable.asType());
    }

    /** Returns the public instance methods of an interface, inherited ones too, each signature once. */
    List<Member> methodsOf(TypeElement owner) {
        javax.lang.model.util.Types types = environment.getTypeUtils();
        Map<String, Member> bySignature = new LinkedHashMap<>();
        for (ExecutableElement method :
                ElementFilter.methodsIn(environment.getElementUtils().getAllMembers(owner))) {
            if (requireNonNull(method.getEnclosingElement()).getKind() != ElementKind.INTERFACE
                    || !Collections.disjoint(method.getModifiers(), Set.of(Modifier.STATIC, Modifier.PRIVATE))) {
                continue;
            }
            ExecutableType signature = (ExecutableType) types.asMemberOf((DeclaredType) owner.asType(), method);
            String key = method.getSimpleName()
                    + signature.getParameterTypes().stream()
                            .map(types::erasure)
                            .toList()
                            .toString();
            bySignature.merge(
                    key,
                    new Member(method, signature),
                    (first, second) -> types.isSameType(first.returnType(), second.returnType())
                                    || types.isSubtype(first.returnType(), second.returnType())
                            ? first
                            : second);
        }
        return List.copyOf(bySignature.values());
    }

    /** Opens the class. It is a record, because the JIT compiler takes a record's fields as constants. */
    void openClass(Source out, String purpose, String components, String... otherInterfaces) {
        out.line("/** %s */", purpose);
        out.line("@javax.annotation.processing.Generated(\"%s\")", BackplaneProcessor.class.getName());
        out.line("@SuppressWarnings({\"deprecation\", \"removal\", \"try\", \"NullAway\"})");
        String interfaces = Stream.concat(Stream.of(type.getQualifiedName()), Stream.of(otherInterfaces))
                .collect(joining(", "));
        out.open("record %s(%s) implements %s", className(), components, interfaces);
    }

    /** Opens the method through which the core makes an instance. */
    void openFactory(Source out, String parameter) {
        out.blank().open("static %s %s(%s)", className(), GeneratedClass.FACTORY, parameter);
    }
}
