package org.backplane.module;

import java.lang.foreign.MemorySegment;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;

/** Moves a tensor's elements to and from packed, row-major memory, in runs as long as its strides allow. */
final class TensorCopies {
    /** Copies one run of bytes, in either direction. */
    interface Run {
        void copy(long offsetInTensor, long packedOffset, long bytes);
    }

    private TensorCopies() {}

    /** Returns the bytes that a layout's elements take with no gaps. */
    static long packedSize(TensorLayout layout) {
        return Math.ceilDiv(Math.multiplyExact(layout.shape().elements(), bitsOf(layout)), Byte.SIZE);
    }

    private static long bitsOf(TensorLayout layout) {
        return (long) layout.type().bits() * layout.type().lanes();
    }

    /** Visits the runs of a layout that is not contiguous. Offsets in the tensor count from its first element. */
    static void forEachRun(TensorLayout layout, Run run) {
        if (bitsOf(layout) % Byte.SIZE != 0) {
            throw new IllegalStateException(
                    layout.type() + " is no whole number of bytes, so only a contiguous tensor of it can be copied");
        }
        long size = bitsOf(layout) / Byte.SIZE;
        Shape shape = layout.shape();
        long length = 1;
        for (int axis = shape.rank() - 1;
                axis >= 0 && (shape.get(axis) == 1 || layout.strides().get(axis) == length);
                axis--) {
            length *= shape.get(axis);
        }
        for (long first = 0, count = shape.elements(); first < count; first += length) {
            run.copy(size * layout.offsetOf(first), size * first, size * length);
        }
    }

    /** Copies a tensor, which the caller keeps open, to the start of a buffer, and waits for that. */
    static void toBuffer(Tensor tensor, MemorySegment memory, Buffer to, Stream stream) {
        long bytes = packedSize(tensor.layout());
        if (tensor.device().isHost()) {
            stream.copy(
                    tensor.layout().isContiguous()
                            ? memory.asSlice(tensor.byteOffset(), bytes)
                            : tensor.copy().data(),
                    to);
            return;
        }
        if (!tensor.layout().isContiguous()
                || !tensor.device()
                        .toDeviceId()
                        .toString()
                        .equals(stream.device().toString())) {
            throw new IllegalArgumentException("a stream of %s copies only its own device's contiguous tensors, not %s"
                    .formatted(stream.device(), tensor));
        }
        if (!memory.scope().isAlive()) {
            throw new IllegalStateException(tensor + " is closed");
        }
        // Closing the adopted buffer waits for the copy.
        try (Buffer from = stream.device().unsafeAdoptBuffer(memory.address() + tensor.byteOffset(), bytes)) {
            stream.copy(from, to);
        }
    }
}
