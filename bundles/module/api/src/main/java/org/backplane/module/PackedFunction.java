package org.backplane.module;

import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A function of any values, which Java and kernels can pass each other.
 *
 * <table>
 *   <caption>Values</caption>
 *   <tr><th>TVM-FFI<th>Java
 *   <tr><td>None, bool<td>null, {@code Boolean}
 *   <tr><td>int, float<td>{@code Long}, {@code Double}; the narrower types are taken too
 *   <tr><td>string, bytes<td>{@code String}, {@code byte[]}
 *   <tr><td>data type, device, shape<td>{@link DataType}, {@link TensorDevice}, {@link Shape}
 *   <tr><td>data type, device, as arguments<td>also {@code ElementType}, and {@code DeviceId} or {@code Device}
 *   <tr><td>array or list, map or dict<td>{@code List}, {@code Map}, which are copied
 *   <tr><td>tensor, function<td>{@link Tensor}, this type
 *   <tr><td>pointer<td>{@code MemorySegment}
 *   <tr><td>any other object<td>{@link KernelObject}, or {@link Opaque} for one of Java's
 * </table>
 *
 * <p>A kernel may call a Java function on any thread, and keep it. The tensors, functions and objects that such a
 * callback receives are closed when it returns. What it throws reaches the kernel as an error.
 */
@ConsumerType
@FunctionalInterface
public interface PackedFunction {
    @Nullable
    Object call(@Nullable Object... arguments);
}
