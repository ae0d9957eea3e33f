package org.backplane.codegen;

import static java.util.stream.Collectors.joining;

import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.type.TypeMirror;

/**
 * A value that goes from C to Java: a function's result, or a callback's parameter.
 *
 * @param carrier the type in which FFM delivers it
 * @param toJava turns an expression of that type into one of the declared type
 */
record Incoming(String layout, String carrier, boolean byValue, UnaryOperator<String> toJava) {
    static Incoming of(CTypes types, TypeMirror type, Element where) {
        boolean byValue = CTypes.isByValue(type, where);
        boolean nullable = CTypes.isNullable(type, where);
        CType c = types.of(type, where);
        if (byValue) {
            return new Incoming(c.layout(), "MemorySegment", true, value -> c.read(value, "0"));
        }
        if (c instanceof CType.Scalar scalar && !scalar.equals(CType.Scalar.POINTER)) {
            return new Incoming(scalar.layout(), scalar.carrier(), false, value -> value);
        }
        UnaryOperator<String> follow = switch (c) {
            case CType.Text _ -> pointer -> "Ffm.unsafeString(" + pointer + ")";
            case CType.Composite _ -> pointer -> c.read("Ffm.unsafeStruct(" + pointer + ", " + c.size() + "L)", "0");
            default -> pointer -> pointer;
        };
        return new Incoming(
                CType.Scalar.POINTER.layout(),
                CType.Scalar.POINTER.carrier(),
                false,
                nullable ? pointer -> pointer + ".address() == 0 ? null : " + follow.apply(pointer) : follow);
    }

    /** Returns an expression for the descriptor of a function. An empty result means {@code void}. */
    static String descriptor(Optional<String> result, Stream<String> parameters) {
        return Stream.concat(result.stream(), parameters)
                .collect(joining(
                        ", ", result.isPresent() ? "FunctionDescriptor.of(" : "FunctionDescriptor.ofVoid(", ")"));
    }
}
