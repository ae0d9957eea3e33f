package org.backplane.module.tvmffi.abi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.backplane.module.DataType;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.runtime.Ffm;

/** Reads the structs of dlpack.h, and packs its two small ones into the payload of a {@code TVMFFIAny}. */
public final class DlTensors {
    private DlTensors() {}

    public static long pack(DataType type) {
        return type.code() | type.bits() << 8 | (long) type.lanes() << 16;
    }

    public static DataType unpackType(long packed) {
        return new DataType((int) packed & 0xff, (int) (packed >> 8) & 0xff, (int) (packed >> 16) & 0xffff);
    }

    public static long pack(TensorDevice device) {
        return device.type() | (long) device.id() << 32;
    }

    public static TensorDevice unpackDevice(long packed) {
        return new TensorDevice((int) packed, (int) (packed >> 32));
    }

    public static TensorDevice deviceOf(long dlTensor) {
        return unpackDevice(Memory.getLong(dlTensor + Abi.TENSOR_DEVICE));
    }

    public static DataType typeOf(long dlTensor) {
        return unpackType(Memory.getInt(dlTensor + Abi.TENSOR_TYPE));
    }

    public static Shape shapeOf(long dlTensor) {
        return Shape.of(
                Memory.longs(Memory.getLong(dlTensor + Abi.TENSOR_SHAPE), Memory.getInt(dlTensor + Abi.TENSOR_RANK)));
    }

    public static TensorLayout layoutOf(long dlTensor) {
        Shape shape = shapeOf(dlTensor);
        long strides = Memory.getLong(dlTensor + Abi.TENSOR_STRIDES);
        return strides == 0
                ? TensorLayout.contiguous(typeOf(dlTensor), shape)
                : new TensorLayout(typeOf(dlTensor), shape, Shape.of(Memory.longs(strides, shape.rank())));
    }

    /** Returns whether a tensor has a layout, and allocates nothing. A tensor with no strides counts as different. */
    public static boolean has(long dlTensor, TensorLayout layout) {
        long shape = Memory.getLong(dlTensor + Abi.TENSOR_SHAPE);
        long strides = Memory.getLong(dlTensor + Abi.TENSOR_STRIDES);
        int rank = layout.shape().rank();
        boolean same = shape != 0
                && strides != 0
                && Memory.getInt(dlTensor + Abi.TENSOR_RANK) == rank
                && Memory.getInt(dlTensor + Abi.TENSOR_TYPE) == (int) pack(layout.type());
        for (int axis = 0; same && axis < rank; axis++) {
            same = Memory.getLong(shape + (long) Long.BYTES * axis)
                            == layout.shape().get(axis)
                    && Memory.getLong(strides + (long) Long.BYTES * axis)
                            == layout.strides().get(axis);
        }
        return same;
    }

    public static long firstElement(long dlTensor) {
        return Memory.getLong(dlTensor) + Memory.getLong(dlTensor + Abi.TENSOR_OFFSET);
    }

    /** Returns the bytes that a tensor spans, unchecked. For a device's memory it is the pointer, with no length. */
    public static MemorySegment memoryOf(long dlTensor, TensorLayout layout, TensorDevice device) {
        return device.isHost()
                ? Memory.at(firstElement(dlTensor) - layout.bytesBefore(), layout.byteSize())
                : MemorySegment.ofAddress(Memory.getLong(dlTensor));
    }

    /** Returns where in some memory a tensor's first element is. */
    public static long offsetIn(MemorySegment memory, long dlTensor) {
        return firstElement(dlTensor) - memory.address();
    }

    /** Returns native memory as a tensor that ends with an arena. */
    public static Tensor view(long dlTensor, Arena arena) {
        TensorLayout layout = layoutOf(dlTensor);
        TensorDevice device = deviceOf(dlTensor);
        MemorySegment memory = memoryOf(dlTensor, layout, device);
        MemorySegment data = Ffm.unsafeSegment(memory.address(), memory.byteSize(), arena);
        return Tensor.unsafeOf(data, offsetIn(memory, dlTensor), layout, device, () -> {});
    }
}
