package org.backplane.module;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** The types that a function takes and returns. */
public record Signature(Type result, List<Type> parameters) {
    /** A type by its name in the metadata, such as {@code int}, or {@code ffi.Array} with one argument. */
    public record Type(String name, List<Type> arguments) {
        public Type {
            arguments = List.copyOf(arguments);
        }

        @Override
        public String toString() {
            return arguments.isEmpty() ? name : name + "<" + join(arguments) + ">";
        }
    }

    public Signature {
        parameters = List.copyOf(parameters);
    }

    private static String join(List<Type> types) {
        return types.stream().map(Type::toString).collect(joining(", "));
    }

    /** Returns a form such as {@code (int, float) -> None}. */
    @Override
    public String toString() {
        return "(" + join(parameters) + ") -> " + result;
    }
}
