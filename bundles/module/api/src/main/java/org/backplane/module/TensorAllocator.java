package org.backplane.module;

import org.osgi.annotation.versioning.ConsumerType;

/** Makes the tensors that kernels ask for with {@code TVMFFIEnvTensorAlloc}. It is called on any thread. */
@ConsumerType
@FunctionalInterface
public interface TensorAllocator {
    /**
     * Returns a contiguous tensor of exactly this type, shape and device. Backplane never closes it. The host's memory
     * must not be from an arena that can be closed: use {@link Tensor#allocate}, an automatic arena or the global one.
     */
    Tensor allocate(DataType type, Shape shape, TensorDevice device);
}
