package org.backplane.codegen;

import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import org.backplane.binding.Callback;
import org.backplane.binding.InOut;
import org.backplane.binding.Out;
import org.backplane.binding.Upcall;

/**
 * An argument that goes from Java to C.
 *
 * @param before statements that copy it to native memory
 * @param value the expression to pass
 * @param after statements that copy it back
 */
record Outgoing(String layout, List<String> before, String value, List<String> after) {
    static Outgoing of(CTypes types, Callbacks callbacks, TypeMirror type, VariableElement parameter, boolean leaf) {
        String name = parameter.getSimpleName().toString();
        boolean byValue = CTypes.isByValue(type, parameter);
        Optional<TypeElement> callback = CTypes.annotated(type, Callback.class);
        boolean upcall = CTypes.is(type, Upcall.class);
        boolean out = parameter.getAnnotation(Out.class) != null;
        boolean inOut = parameter.getAnnotation(InOut.class) != null;
        Mistake.check(!out || !inOut, parameter, "use one of @Out and @InOut");
        Mistake.check(
                type.getKind() == TypeKind.ARRAY || (!out && !inOut),
                parameter,
                "@Out and @InOut belong on an array, which carries the value back: use " + type + "[]");
        Mistake.check(!leaf || (callback.isEmpty() && !upcall), parameter, "a @Leaf function must not call back");

        Outgoing argument;
        if (type.getKind() == TypeKind.ARRAY) {
            argument =
                    array(types.of(((ArrayType) type).getComponentType(), parameter), name, !out, out || inOut, leaf);
        } else if (callback.isPresent()) {
            argument = callback(callbacks.constantFor(callback.get()), name, CTypes.isNullable(type, parameter));
        } else if (upcall) {
            argument = pointer(name + ".pointer()");
        } else {
            argument = single(types.of(type, parameter), name, byValue);
        }
        return CTypes.isNullable(type, parameter) && !type.getKind().isPrimitive() ? argument.orNull(name) : argument;
    }

    boolean needsArena() {
        return !before.isEmpty() || value.contains("$arena");
    }

    private static Outgoing pointer(String value) {
        return new Outgoing(CType.Scalar.POINTER.layout(), List.of(), value, List.of());
    }

    private static Outgoing single(CType type, String name, boolean byValue) {
        String copy = "$$" + name;
        return switch (type) {
            case CType.Text _ -> pointer("Ffm.string($arena, " + name + ")");
            case CType.Scalar _ -> new Outgoing(type.layout(), List.of(), name, List.of());
            default ->
                new Outgoing(
                        byValue ? type.layout() : CType.Scalar.POINTER.layout(),
                        List.of(
                                "MemorySegment " + copy + " = $arena.allocate(" + type.layout() + ");",
                                type.write(copy, "0", name)),
                        copy,
                        List.of());
        };
    }

    private static Outgoing array(CType element, String name, boolean in, boolean out, boolean leaf) {
        String heap = "MemorySegment.ofArray(" + name + ")";
        boolean flat = element instanceof CType.Scalar scalar && scalar.isNumber();
        if (flat && leaf) {
            return pointer(heap);
        }
        String copy = "$$" + name;
        String each = "for (int $i = 0; $i < " + name + ".length; $i++) ";
        String offset = "$i * " + element.size() + "L";
        // Never empty: a function may write one value where the caller expects none.
        String allocate = "MemorySegment %s = $arena.allocate(%s, %s == null ? 1 : Math.max(1, %3$s.length));"
                .formatted(copy, element.layout(), name);
        String copyIn = flat ? copy + ".copyFrom(" + heap + ");" : each + element.write(copy, offset, name + "[$i]");
        String copyOut = flat
                ? "MemorySegment.copy(%s, %s, 0, %s, 0, %3$s.length);".formatted(copy, element.layout(), name)
                : each + name + "[$i] = " + element.read(copy, offset) + ";";
        // An @Out array is not read before the call, so without this a null one would fail only after it.
        String first = in ? copyIn : "java.util.Objects.requireNonNull(%s, \"%1$s\");".formatted(name);
        return new Outgoing(
                CType.Scalar.POINTER.layout(), List.of(allocate, first), copy, out ? List.of(copyOut) : List.of());
    }

    private static Outgoing callback(String type, String name, boolean nullable) {
        String stub = "$$" + name;
        String create = "%sUpcallStub.forCall(%s, %s, $arena)"
                .formatted(nullable ? name + " == null ? null : " : "", type, name);
        return new Outgoing(
                CType.Scalar.POINTER.layout(),
                List.of("UpcallStub<?> " + stub + " = " + create + ";"),
                stub + ".pointer()",
                List.of(stub + ".rethrow();"));
    }

    /** Passes {@code NULL} for null. The first statement declares a local and is safe for null; the rest are skipped. */
    private Outgoing orNull(String name) {
        UnaryOperator<String> guard = statement -> "if (" + name + " != null) " + statement;
        return new Outgoing(
                layout,
                Stream.concat(before.stream().limit(1), before.stream().skip(1).map(guard))
                        .toList(),
                // A bare conditional would reach invokeExact as an Object, and javac calls a cast redundant.
                "MemorySegment.class.cast(" + name + " == null ? MemorySegment.NULL : " + value + ")",
                after.stream().map(guard).toList());
    }
}
