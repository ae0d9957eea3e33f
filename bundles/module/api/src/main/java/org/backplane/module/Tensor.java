package org.backplane.module;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.List;

/**
 * A DLPack tensor over native memory, which kernels read and write in place. Its layout is immutable.
 *
 * <p>A call keeps the memory's arena open: closing that meanwhile fails, and so does a call after it was closed or from
 * a thread that may not use it. Make a tensor once and use it often, since passing one costs next to nothing.
 *
 * <p>Only a tensor that a kernel has made needs {@link #close()}. That frees its memory, and ends {@link #data()}.
 */
public final class Tensor implements AutoCloseable {
    /** What code from TVM's compiler expects. */
    private static final long ALIGNMENT = 64;

    // tvm/ffi/c_api.h: a TVMFFIObject, and then a DLTensor of dlpack.h. The shape and the strides follow here.
    private static final long ONE_REFERENCE = 0x1_0000_0001L;
    private static final int TYPE_INDEX = 70;
    private static final int DL_TENSOR = 24;
    private static final int SHAPE = 72;

    private static final List<Class<?>> NEVER_CLOSED =
            List.of(Arena.ofAuto().scope().getClass(), Arena.global().scope().getClass());

    private final MemorySegment data;
    private final long byteOffset;
    private final TensorLayout layout;
    private final TensorDevice device;
    private final Runnable onClose;
    private final MemorySegment descriptor;
    private final long address;

    private Tensor(MemorySegment data, long byteOffset, TensorLayout layout, TensorDevice device, Runnable onClose) {
        if (!data.isNative()) {
            throw new IllegalArgumentException(
                    "a tensor cannot lie on the Java heap: use Tensor.allocate, or a segment from an Arena");
        }
        this.data = data;
        this.byteOffset = byteOffset;
        this.layout = layout;
        this.device = requireNonNull(device, "device");
        this.onClose = requireNonNull(onClose, "onClose");
        this.descriptor =
                Arena.ofAuto().allocate(SHAPE + 2L * Long.BYTES * layout.shape().rank(), Long.BYTES);
        this.address = descriptor.address();
        describe();
    }

    private void describe() {
        int rank = layout.shape().rank();
        long strides = SHAPE + (long) Long.BYTES * rank;
        // Many kernels ignore the offset. A device's pointer may be a handle, though, which nothing can be added to.
        long added = device.isHost() ? byteOffset : 0;
        descriptor.set(JAVA_LONG, 0, ONE_REFERENCE);
        descriptor.set(JAVA_INT, 8, TYPE_INDEX);
        // The header's padding tells a call, in one read, that it need not keep the arena open.
        descriptor.set(JAVA_INT, 12, NEVER_CLOSED.contains(data.scope().getClass()) ? 1 : 0);
        MemorySegment tensor = descriptor.asSlice(DL_TENSOR);
        tensor.set(JAVA_LONG, 0, data.address() + added);
        tensor.set(JAVA_INT, 8, device.type());
        tensor.set(JAVA_INT, 12, device.id());
        tensor.set(JAVA_INT, 16, rank);
        tensor.set(JAVA_BYTE, 20, (byte) type().code());
        tensor.set(JAVA_BYTE, 21, (byte) type().bits());
        tensor.set(JAVA_SHORT, 22, (short) type().lanes());
        tensor.set(JAVA_LONG, 24, address + SHAPE);
        tensor.set(JAVA_LONG, 32, address + strides);
        tensor.set(JAVA_LONG, 40, byteOffset - added);
        MemorySegment.copy(shape().toArray(), 0, descriptor, JAVA_LONG, SHAPE, rank);
        MemorySegment.copy(layout.strides().toArray(), 0, descriptor, JAVA_LONG, strides, rank);
    }

    /** Returns a tensor of zeros on the CPU, aligned to 64 bytes, whose memory the garbage collector frees. */
    public static Tensor allocate(DataType type, long... shape) {
        TensorLayout layout = TensorLayout.contiguous(type, Shape.of(shape));
        return of(Arena.ofAuto().allocate(layout.byteSize(), ALIGNMENT), 0, layout);
    }

    /** Returns a copy of some values, as {@link #allocate} would hold them. With no shape it has one axis. */
    public static Tensor copyOf(float[] values, long... shape) {
        Shape wanted = shape.length == 0 ? Shape.of(values.length) : Shape.of(shape);
        if (TensorLayout.contiguous(DataType.FLOAT32, wanted).shape().elements() != values.length) {
            throw new IllegalArgumentException(values.length + " values do not fill the shape " + wanted);
        }
        Tensor tensor = allocate(DataType.FLOAT32, wanted.toArray());
        tensor.data.copyFrom(MemorySegment.ofArray(values));
        return tensor;
    }

    /** Returns a contiguous tensor on the CPU that starts where the segment does. Nothing is copied. */
    public static Tensor of(MemorySegment data, DataType type, long... shape) {
        return of(data, 0, TensorLayout.contiguous(type, Shape.of(shape)));
    }

    /**
     * Returns a tensor on the CPU with any strides. Nothing is copied.
     *
     * @param byteOffset where in the segment its first element is
     * @throws IllegalArgumentException if an element lies outside the segment or is not aligned, or the segment is
     *     read-only or on the heap
     */
    public static Tensor of(MemorySegment data, long byteOffset, TensorLayout layout) {
        if (byteOffset < layout.bytesBefore()
                || layout.byteSize() > data.byteSize() - (byteOffset - layout.bytesBefore())) {
            throw new IllegalArgumentException(
                    "%s%s with strides %s at offset %d needs %d bytes from offset %d on, and the segment has %d"
                            .formatted(
                                    layout.type(),
                                    layout.shape(),
                                    layout.strides(),
                                    byteOffset,
                                    layout.byteSize(),
                                    byteOffset - layout.bytesBefore(),
                                    data.byteSize()));
        }
        int alignment = Math.clamp(Integer.lowestOneBit(layout.type().bits() / Byte.SIZE), 1, Long.BYTES);
        if ((data.address() + byteOffset) % alignment != 0) {
            throw new IllegalArgumentException(
                    "%s must start at a multiple of %d bytes: align the segment".formatted(layout.type(), alignment));
        }
        if (data.isReadOnly()) {
            throw new IllegalArgumentException(
                    "a kernel may write to any tensor, and this segment is read-only: copy it, or use Tensor.unsafeOf");
        }
        return new Tensor(data, byteOffset, layout, TensorDevice.CPU, () -> {});
    }

    /**
     * Unsafe: returns a tensor on any device, with no check of its bounds.
     *
     * @param data for a device's memory, its address as a segment of no length
     * @param onClose what {@link #close()} does
     */
    public static Tensor unsafeOf(
            MemorySegment data, long byteOffset, TensorLayout layout, TensorDevice device, Runnable onClose) {
        return new Tensor(data, byteOffset, layout, device, onClose);
    }

    /** Returns the memory. Keep the tensor reachable while you use that of one which a kernel has made. */
    public MemorySegment data() {
        return data;
    }

    /** Returns where in {@link #data()} the first element is. */
    public long byteOffset() {
        return byteOffset;
    }

    public TensorLayout layout() {
        return layout;
    }

    public DataType type() {
        return layout.type();
    }

    public Shape shape() {
        return layout.shape();
    }

    public TensorDevice device() {
        return device;
    }

    /**
     * Copies the elements out, in row-major order.
     *
     * @throws IllegalStateException if it is closed, or is not of {@code float32} in the host's memory
     */
    public float[] toFloats() {
        if (!type().equals(DataType.FLOAT32) || !device.isHost()) {
            throw new IllegalStateException(this + " is not of float32 in the host's memory: use data()");
        }
        float[] values = new float[Math.toIntExact(shape().elements())];
        try {
            for (int i = 0; i < values.length; i++) {
                values[i] = data.get(JAVA_FLOAT, byteOffset + Float.BYTES * layout.offsetOf(i));
            }
            return values;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Unsafe: returns its address as a TVM-FFI object, which is valid while this tensor is reachable. The
     * {@code DLTensor} is 24 bytes further on.
     */
    public long unsafeAddress() {
        return address;
    }

    @Override
    public void close() {
        onClose.run();
    }

    /** Returns a form such as {@code float32[2,3] on cpu:0}. */
    @Override
    public String toString() {
        return type().toString() + shape() + " on " + device;
    }
}
