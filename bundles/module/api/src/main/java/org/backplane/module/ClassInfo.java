package org.backplane.module;

import java.util.List;
import java.util.Optional;

/**
 * A class in TVM-FFI's type table. Its fields and methods include those that it inherits.
 *
 * @param name its type key, such as {@code testing.TestIntPair}
 * @param methods their signatures have the object as the first parameter
 */
public record ClassInfo(
        String name,
        Optional<String> parent,
        Optional<FunctionInfo> constructor,
        List<Field> fields,
        List<FunctionInfo> methods,
        List<FunctionInfo> staticMethods) {
    /** A field, with the type {@code Any} if its metadata names none. */
    public record Field(String name, Signature.Type type, Optional<String> doc) {}

    public ClassInfo {
        fields = List.copyOf(fields);
        methods = List.copyOf(methods);
        staticMethods = List.copyOf(staticMethods);
    }
}
