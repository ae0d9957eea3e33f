package org.backplane.runtime;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * How native code calls one callback interface.
 *
 * @param adapter takes the Java callback and then the native arguments
 * @param silent takes the native arguments and returns the failure value; it refers to JDK classes alone
 */
public record CallbackType(String name, FunctionDescriptor descriptor, MethodHandle adapter, MethodHandle silent) {
    /** Describes a callback whose adapter is a static method of the binding that the lookup belongs to. */
    public static CallbackType of(
            MethodHandles.Lookup binding,
            String adapter,
            Class<?> callback,
            FunctionDescriptor descriptor,
            long onFailure) {
        MethodType type = descriptor.toMethodType();
        MethodHandle failure = type.returnType() == MemorySegment.class
                ? MethodHandles.constant(MemorySegment.class, MemorySegment.NULL)
                : MethodHandles.explicitCastArguments(
                        MethodHandles.constant(long.class, onFailure), MethodType.methodType(type.returnType()));
        try {
            return new CallbackType(
                    callback.getSimpleName(),
                    descriptor,
                    binding.findStatic(binding.lookupClass(), adapter, type.insertParameterTypes(0, callback)),
                    MethodHandles.dropArguments(failure, 0, type.parameterList()));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("a generated binding lacks its adapter " + adapter, e);
        }
    }
}
