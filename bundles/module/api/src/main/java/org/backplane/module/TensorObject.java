package org.backplane.module;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Writes a tensor as kernels read it: a {@code TVMFFIObject} of tvm/ffi/c_api.h, and a {@code DLTensor} of dlpack.h. */
final class TensorObject {
    private static final long ONE_REFERENCE = 0x1_0000_0001L;
    private static final int TYPE_INDEX = 70;
    private static final int DL_TENSOR = 24;
    /** The shape and the strides follow the two structs. */
    private static final int SHAPE = 72;

    private TensorObject() {}

    /** Returns the object, in memory that the garbage collector frees. */
    static MemorySegment write(
            long data, long byteOffset, TensorLayout layout, TensorDevice device, boolean neverClosed) {
        int rank = layout.shape().rank();
        long strides = SHAPE + (long) Long.BYTES * rank;
        MemorySegment object = Arena.ofAuto().allocate(strides + (long) Long.BYTES * rank, Long.BYTES);
        object.set(JAVA_LONG, 0, ONE_REFERENCE);
        object.set(JAVA_INT, 8, TYPE_INDEX);
        // The header's padding tells a call, in one read, that it need not keep the arena open.
        object.set(JAVA_INT, 12, neverClosed ? 1 : 0);

        // Code from TVM's compiler refuses an offset, and many other kernels ignore it.
        long folded = device.hasAddresses() ? byteOffset : 0;
        MemorySegment tensor = object.asSlice(DL_TENSOR);
        tensor.set(JAVA_LONG, 0, data + folded);
        tensor.set(JAVA_INT, 8, device.type());
        tensor.set(JAVA_INT, 12, device.id());
        tensor.set(JAVA_INT, 16, rank);
        tensor.set(JAVA_BYTE, 20, (byte) layout.type().code());
        tensor.set(JAVA_BYTE, 21, (byte) layout.type().bits());
        tensor.set(JAVA_SHORT, 22, (short) layout.type().lanes());
        tensor.set(JAVA_LONG, 24, object.address() + SHAPE);
        tensor.set(JAVA_LONG, 32, object.address() + strides);
        tensor.set(JAVA_LONG, 40, byteOffset - folded);
        MemorySegment.copy(layout.shape().toArray(), 0, object, JAVA_LONG, SHAPE, rank);
        MemorySegment.copy(layout.strides().toArray(), 0, object, JAVA_LONG, strides, rank);
        return object;
    }
}
