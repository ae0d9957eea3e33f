package org.backplane.codegen;

import static java.util.stream.Collectors.joining;

import java.lang.annotation.Annotation;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.IntersectionType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.TypeVariable;

/** A method, with its types as the interface that inherits it sees them. */
record Member(ExecutableElement element, ExecutableType type) {
    String name() {
        return element.getSimpleName().toString();
    }

    TypeMirror returnType() {
        return type.getReturnType();
    }

    boolean returnsVoid() {
        return returnType().getKind() == TypeKind.VOID;
    }

    boolean isAbstract() {
        return element.getModifiers().contains(Modifier.ABSTRACT);
    }

    boolean has(Class<? extends Annotation> annotation) {
        return element.getAnnotation(annotation) != null;
    }

    List<? extends VariableElement> parameters() {
        return element.getParameters();
    }

    /** Returns the parameters' names, as a call passes them on. */
    String arguments() {
        return parameters().stream().map(VariableElement::getSimpleName).collect(joining(", "));
    }

    /** Opens the body of a method that overrides this one. */
    void openOverride(Source out) {
        open(out.blank().line("@Override"), "public", name());
    }

    /** Opens the body of a method with this one's signature. */
    void open(Source out, String access, String name) {
        StringJoiner declared = new StringJoiner(", ");
        for (int i = 0; i < parameters().size(); i++) {
            TypeMirror parameter = type.getParameterTypes().get(i);
            boolean varargs = element.isVarArgs() && i == parameters().size() - 1;
            String typeName = varargs ? ((ArrayType) parameter).getComponentType() + "..." : parameter.toString();
            declared.add(typeName.replaceFirst("\\.\\.\\.$", varargs ? "..." : "[]") + " "
                    + parameters().get(i));
        }
        String variables = join(type.getTypeVariables().stream().map(Member::declaration), "<", "> ");
        String thrown = join(type.getThrownTypes().stream().map(TypeMirror::toString), " throws ", "");
        out.open("%s %s%s %s(%s)%s", access, variables, returnType(), name, declared, thrown);
    }

    private static String declaration(TypeVariable variable) {
        TypeMirror upper = variable.getUpperBound();
        List<? extends TypeMirror> bounds =
                upper.getKind() == TypeKind.INTERSECTION ? ((IntersectionType) upper).getBounds() : List.of(upper);
        return variable.asElement()
                + bounds.stream().map(TypeMirror::toString).collect(joining(" & ", " extends ", ""));
    }

    private static String join(Stream<String> items, String before, String after) {
        String joined = items.collect(joining(", "));
        return joined.isEmpty() ? "" : before + joined + after;
    }
}
