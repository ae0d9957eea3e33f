package org.backplane.testkit.abi;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.RecordComponentElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import org.backplane.binding.ByPointer;
import org.backplane.binding.InOut;
import org.backplane.binding.Length;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;

/** What a binding takes for granted about C, as static assertions for the compiler to refute. */
final class Claims {
    /** The layout that the binding gives a type: natural alignment on LP64. */
    private record Layout(long size, long alignment) {}

    private final Headers headers;
    private final List<String> lines;
    private final Map<Integer, String> meanings = new HashMap<>();
    private final List<String> refuted = new ArrayList<>();

    Claims(Headers headers) {
        this.headers = headers;
        this.lines = new ArrayList<>(headers.language().macros());
    }

    boolean isEmpty() {
        return meanings.isEmpty() && refuted.isEmpty();
    }

    void constant(String name, Number value) {
        // An int may stand for an unsigned value with the same bits.
        long unsigned = value instanceof Integer bits ? Integer.toUnsignedLong(bits) : value.longValue();
        claim(
                name + " is not " + value,
                "(long long) (%s) == %sLL || (long long) (%1$s) == %sLL".formatted(name, value, unsigned));
    }

    void function(String symbol, ExecutableElement method) {
        Headers.Prototype prototype = headers.prototype(symbol).orElse(null);
        if (prototype == null) {
            refuted.add(symbol + " is not declared");
            return;
        }
        List<String> types = prototype.parameters();
        if (types.size() != method.getParameters().size()) {
            refuted.add("%s takes %s, and not %d parameters"
                    .formatted(symbol, types, method.getParameters().size()));
            return;
        }
        passed(symbol + " result", prototype.result().strip(), method.getReturnType(), method);
        for (int i = 0; i < types.size(); i++) {
            VariableElement parameter = method.getParameters().get(i);
            passed(symbol + " parameter " + (i + 1), types.get(i), parameter.asType(), parameter);
        }
    }

    List<String> refuted() throws IOException, InterruptedException {
        List<String> all = new ArrayList<>(refuted);
        headers.errors(lines).forEach((line, error) -> {
            String meaning = meanings.getOrDefault(line, lines.get(line));
            all.add(error.startsWith("static assertion failed") ? meaning : meaning + " (" + error + ")");
        });
        return all.stream().distinct().toList();
    }

    private void passed(String what, String c, TypeMirror java, Element declaration) {
        String meaning = "%s is %s, and not %s".formatted(what, c, java);
        TypeMirror target = java instanceof ArrayType array ? array.getComponentType() : java;
        if (java.getKind() == TypeKind.ARRAY || declaration.getAnnotation(ByPointer.class) != null) {
            String element = "ABI_ELEMENT(" + c + ")";
            // Bytes may stand for an opaque struct, such as a UUID.
            String opaque = target.getKind() == TypeKind.BYTE ? " || ABI_AGGREGATE(" + element + ")" : "";
            claim(
                    meaning,
                    "ABI_POINTER(%s) && (ABI_UNTYPED(%1$s) || %s%s)".formatted(c, matches(element, target), opaque));
            structOf(target).ifPresent(struct -> struct(struct, element));
        } else {
            claim(meaning, matches(c, java));
            structOf(java).ifPresent(struct -> struct(struct, c));
        }
        if (declaration.getAnnotation(Out.class) != null || declaration.getAnnotation(InOut.class) != null) {
            claim("%s is %s, and not an output".formatted(what, c), "ABI_WRITABLE(" + c + ")");
        }
    }

    /** Returns the condition that a C type is passed and stored as the Java type is. */
    private static String matches(String c, TypeMirror java) {
        String condition = switch (java.getKind()) {
            case VOID -> "ABI_SAME(%1$s, void)";
            case FLOAT -> "ABI_SAME(%1$s, float)";
            case DOUBLE -> "ABI_SAME(%1$s, double)";
            case BOOLEAN, BYTE, SHORT, INT -> "ABI_INTEGER(%1$s, " + sizeOf(java) + ")";
            case LONG -> "(ABI_INTEGER(%1$s, 8) || ABI_POINTER(%1$s))";
            default -> {
                if (structOf(java).isPresent()) {
                    yield "ABI_AGGREGATE(%1$s)";
                }
                yield isString(java) ? "(ABI_POINTER(%1$s) && ABI_SAME(ABI_TARGET(%1$s), char))" : "ABI_POINTER(%1$s)";
            }
        };
        return condition.formatted(c);
    }

    /** Compares a record with the C type that stands in its place, and returns the record's layout. */
    private Layout struct(TypeElement record, String c) {
        String name = record.getSimpleName().toString();
        long end = 0;
        long alignment = 1;
        for (RecordComponentElement component : record.getRecordComponents()) {
            String field = component.getSimpleName().toString();
            boolean skipped = field.startsWith("skipped");
            Layout layout =
                    field(name + "." + field, "__typeof__(ABI_VALUE(%s).%s)".formatted(c, field), component, skipped);
            long offset = Math.ceilDiv(end, layout.alignment()) * layout.alignment();
            if (!skipped) {
                claim(
                        "%s.%s is not at offset %d".formatted(name, field, offset),
                        "__builtin_offsetof(%s, %s) == %d".formatted(c, field, offset));
            }
            end = offset + layout.size();
            alignment = Math.max(alignment, layout.alignment());
        }
        long size = Math.ceilDiv(end, alignment) * alignment;
        claim("%s does not have %d bytes".formatted(name, size), "sizeof(%s) == %d".formatted(c, size));
        return new Layout(size, alignment);
    }

    private Layout field(String what, String c, RecordComponentElement component, boolean skipped) {
        TypeMirror java = component.asType();
        Optional<TypeElement> struct = structOf(java);
        if (struct.isPresent()) {
            return struct(struct.get(), c);
        }
        Length length = component.getAccessor().getAnnotation(Length.class);
        if (length == null) {
            if (!skipped) {
                claim(what + " is not " + java, matches(c, java));
            }
            return new Layout(sizeOf(java), sizeOf(java));
        }
        long each = java instanceof ArrayType array ? sizeOf(array.getComponentType()) : 1;
        long size = each * length.value();
        if (!skipped) {
            String elements = java instanceof ArrayType array && each > 1
                    ? " && " + matches("ABI_TARGET(" + c + ")", array.getComponentType())
                    : "";
            claim(
                    "%s is not %s of %d bytes".formatted(what, java, size),
                    "sizeof(%s) == %d%s".formatted(c, size, elements));
        }
        return new Layout(size, each);
    }

    private static long sizeOf(TypeMirror scalar) {
        return switch (scalar.getKind()) {
            case BOOLEAN, BYTE -> 1;
            case SHORT -> 2;
            case INT, FLOAT -> 4;
            default -> 8;
        };
    }

    private static Optional<TypeElement> structOf(TypeMirror type) {
        return type instanceof DeclaredType declared && declared.asElement().getAnnotation(Struct.class) != null
                ? Optional.of((TypeElement) declared.asElement())
                : Optional.empty();
    }

    private static boolean isString(TypeMirror type) {
        return type instanceof DeclaredType declared
                && declared.asElement().toString().equals(String.class.getName());
    }

    private void claim(String otherwise, String condition) {
        meanings.put(lines.size(), otherwise);
        lines.add("_Static_assert(" + condition + ", \"\");");
    }
}
