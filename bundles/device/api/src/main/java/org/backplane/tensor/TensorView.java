package org.backplane.tensor;

import org.backplane.device.Buffer;

/**
 * A buffer read as a tensor. The view owns nothing: it is valid while the buffer is open, and a call that gets it after
 * that fails as it would with the buffer.
 *
 * <p>The tensor's lowest byte is the buffer's first, so its first element is at {@link TensorDescriptor#bytesBefore}.
 */
public record TensorView(Buffer buffer, TensorDescriptor descriptor) {
    /**
     * Checks that the tensor is on the buffer's device and fits in it.
     *
     * @throws IllegalArgumentException if it is on another device, or larger than the buffer
     */
    public TensorView {
        if (!descriptor.device().equals(DeviceId.of(buffer.device()))) {
            throw new IllegalArgumentException("the tensor is %s, but the buffer is on %s: use descriptor.on(device)"
                    .formatted(descriptor, buffer.device()));
        }
        if (descriptor.byteSize() > buffer.byteSize()) {
            throw new IllegalArgumentException("%s takes %d bytes, but the buffer has only %d"
                    .formatted(descriptor, descriptor.byteSize(), buffer.byteSize()));
        }
    }

    /** Returns the start of a buffer as a row-major tensor with no gaps. */
    public static TensorView of(Buffer buffer, ElementType type, long... shape) {
        return new TensorView(buffer, TensorDescriptor.of(type, shape).on(DeviceId.of(buffer.device())));
    }
}
