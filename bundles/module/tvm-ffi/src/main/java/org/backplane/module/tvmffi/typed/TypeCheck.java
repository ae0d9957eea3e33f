package org.backplane.module.tvmffi.typed;

import static java.util.Map.entry;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.module.DataType;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelObject;
import org.backplane.module.Opaque;
import org.backplane.module.PackedFunction;
import org.backplane.module.Shape;
import org.backplane.module.Signature;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;

/** Compares a Java method with a function's signature. */
final class TypeCheck {
    private static final Set<String> INT = Set.of("int");
    private static final Set<String> FLOAT = Set.of("float");
    private static final Set<String> FUNCTION = Set.of("ffi.Function");
    private static final Set<String> CHOICES =
            Set.of("Optional", "Variant", "Expected", "std::optional", "std::variant");
    /** For each Java type, the names that it goes by in metadata. */
    private static final Map<Class<?>, Set<String>> NAMES = Map.ofEntries(
            entry(Boolean.class, Set.of("bool")),
            entry(Byte.class, INT),
            entry(Short.class, INT),
            entry(Integer.class, INT),
            entry(Long.class, INT),
            entry(Float.class, FLOAT),
            entry(Double.class, FLOAT),
            entry(String.class, Set.of("ffi.String", "std::string", "const char*")),
            entry(byte[].class, Set.of("ffi.Bytes", "TVMFFIByteArray*")),
            entry(DataType.class, Set.of("DataType")),
            entry(TensorDevice.class, Set.of("Device")),
            entry(Shape.class, Set.of("ffi.Shape")),
            entry(Tensor.class, Set.of("ffi.Tensor", "DLTensor*")),
            entry(MemorySegment.class, Set.of("void*")),
            entry(List.class, Set.of("ffi.Array", "ffi.List", "Tuple")),
            entry(Map.class, Set.of("ffi.Map", "ffi.Dict")),
            entry(PackedFunction.class, FUNCTION),
            entry(KernelFunction.class, FUNCTION),
            entry(KernelObject.class, Set.of()),
            entry(Opaque.class, Set.of()));

    /** The parameters from the device family, by name since that may be absent, and what a kernel gets for each. */
    private static final Map<String, Class<?>> SHARED = Map.of(
            "org.backplane.tensor.TensorView", Tensor.class,
            "org.backplane.tensor.ElementType", DataType.class,
            "org.backplane.tensor.DeviceId", TensorDevice.class,
            "org.backplane.device.Device", TensorDevice.class);

    private TypeCheck() {}

    /** Returns whether a method with these parameters runs on the stream that it is given. */
    static boolean takesStream(Class<?>[] parameters) {
        return parameters.length > 0 && parameters[0].getName().equals("org.backplane.device.Stream");
    }

    static Class<?> boxed(Class<?> type) {
        return MethodType.methodType(type).wrap().returnType();
    }

    /** Throws unless every type of the method can cross, and fits the signature if there is one. */
    static void check(Method method, FunctionInfo function) {
        int skipped = takesStream(method.getParameterTypes()) ? 1 : 0;
        Class<?>[] parameters = Stream.of(method.getParameterTypes())
                .skip(skipped)
                .map(type -> SHARED.getOrDefault(type.getName(), type))
                .toArray(Class<?>[]::new);
        Class<?> result = method.getReturnType();
        for (Class<?> type : parameters) {
            requireKnown(method, type);
        }
        if (result != void.class) {
            requireKnown(method, result);
        }
        if (function.signature().isEmpty()) {
            return;
        }
        Signature signature = function.signature().get();
        if (parameters.length != signature.parameters().size()) {
            throw mismatch(method, function, "it has " + parameters.length + " parameters");
        }
        for (int i = 0; i < parameters.length; i++) {
            if (!fits(parameters[i], signature.parameters().get(i), true)) {
                throw mismatch(
                        method,
                        function,
                        "its parameter " + (skipped + i + 1) + " is " + parameters[i].getSimpleName());
            }
        }
        if (result != void.class && !fits(result, signature.result(), false)) {
            throw mismatch(method, function, "it returns " + result.getSimpleName());
        }
    }

    private static void requireKnown(Method method, Class<?> type) {
        if (type != Object.class && !NAMES.containsKey(boxed(type))) {
            throw new IllegalArgumentException(nameOf(method) + " uses " + type.getTypeName()
                    + ", which has no counterpart in TVM-FFI: use a type that PackedFunction lists");
        }
    }

    private static boolean fits(Class<?> type, Signature.Type schema, boolean parameter) {
        String name = schema.name();
        if (type == Object.class || name.equals("Any")) {
            return true;
        }
        if (CHOICES.contains(name)) {
            // A result that is Expected is there, or the call throws.
            return (parameter || !type.isPrimitive() || name.equals("Expected"))
                    && schema.arguments().stream().anyMatch(choice -> fits(type, choice, parameter));
        }
        Set<String> own = NAMES.getOrDefault(boxed(type), Set.of());
        if (own.contains(name)) {
            return true;
        }
        // The conversions that TVM-FFI makes by itself.
        if (parameter
                && ((own.equals(INT) && name.equals("float"))
                        || (type == List.class && name.equals("ffi.Shape"))
                        || (type == String.class && name.equals("DataType")))) {
            return true;
        }
        // A class of the kernel's own, or a C++ type that any object may convert to.
        boolean unknown = !name.equals("None") && NAMES.values().stream().noneMatch(names -> names.contains(name));
        return unknown && boxed(type) != Boolean.class && !Number.class.isAssignableFrom(boxed(type));
    }

    private static IllegalArgumentException mismatch(Method method, FunctionInfo function, String how) {
        return new IllegalArgumentException("%s does not fit %s%s: %s"
                .formatted(nameOf(method), function.name(), function.signature().orElseThrow(), how));
    }

    static String nameOf(Method method) {
        return method.getDeclaringClass().getSimpleName() + "." + method.getName();
    }
}
