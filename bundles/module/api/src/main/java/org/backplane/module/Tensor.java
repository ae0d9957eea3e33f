package org.backplane.module;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Optional;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;
import org.backplane.runtime.ShareableMemory;
import org.backplane.tensor.TensorDescriptor;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A DLPack tensor over native memory, which kernels read and write in place. Its layout is immutable.
 *
 * <p>A call keeps the memory's arena open: closing that meanwhile fails, and so does a call after it was closed or from
 * a thread that may not use it. Make a tensor once and use it often, since passing one costs next to nothing.
 *
 * <p>Only a tensor that a kernel has made needs {@link #close()}. That frees its memory, and ends {@link #data()}.
 *
 * <p>Copies are in row-major order, whatever the strides. They throw {@link IllegalStateException} if the tensor is
 * closed, is not in the host's memory, or has elements that do not fit the array.
 */
public final class Tensor implements AutoCloseable {
    /**
     * Unsafe: memory that native code owns. It counts its users, since closing an arena that all threads share stops
     * each of them for a moment. It must be thread-safe.
     */
    @ConsumerType
    public interface Storage {
        /**
         * Keeps the memory valid until {@link #release}.
         *
         * @throws IllegalStateException if it is closed
         */
        void acquire();

        void release();

        /** Returns the same memory as a segment that is closed before the memory is freed. */
        MemorySegment guard(MemorySegment memory);

        /** Frees the memory once its users have released it. */
        void close();
    }

    /** How a tensor crosses to a worker and back: as the bytes that its elements span. */
    record WireForm(MemorySegment data, TensorLayout layout) {
        static WireForm of(Tensor tensor) {
            if (!tensor.device.isHost()) {
                throw new IllegalArgumentException(tensor + " is in a device's memory, which only its own process can"
                        + " use: copy it to the host, or take the module out of backplane.isolate");
            }
            TensorLayout layout = tensor.layout;
            return new WireForm(
                    tensor.data().asSlice(tensor.byteOffset - layout.bytesBefore(), layout.byteSize()), layout);
        }

        Tensor restore() {
            MemorySegment writable = data.isReadOnly()
                    ? Arena.ofAuto().allocate(data.byteSize(), ALIGNMENT).copyFrom(data)
                    : data;
            return Tensor.of(writable, layout.bytesBefore(), layout);
        }
    }

    /** What code from TVM's compiler expects. */
    private static final long ALIGNMENT = 64;

    private static final List<Class<?>> NEVER_CLOSED =
            List.of(Arena.ofAuto().scope().getClass(), Arena.global().scope().getClass());

    private final MemorySegment memory;
    private final long byteOffset;
    private final TensorLayout layout;
    private final boolean contiguous;
    private final TensorDevice device;
    private final Runnable onClose;
    private final @Nullable Storage storage;

    /** What kernels are given. It is written on first use, since most results are only read. */
    @SuppressWarnings("unused") // Keeps the memory at the address.
    private @Nullable MemorySegment object;

    private volatile long objectAddress;

    private Tensor(
            MemorySegment memory,
            long byteOffset,
            TensorLayout layout,
            TensorDevice device,
            Runnable onClose,
            @Nullable Storage storage) {
        if (!memory.isNative()) {
            throw new IllegalArgumentException(
                    "a tensor cannot lie on the Java heap: use Tensor.allocate, or a segment from an Arena");
        }
        this.memory = memory;
        this.byteOffset = byteOffset;
        this.layout = layout;
        this.contiguous = layout.isContiguous();
        this.device = requireNonNull(device, "device");
        this.onClose = requireNonNull(onClose, "onClose");
        this.storage = storage;
    }

    /** Returns a tensor of zeros on the CPU, aligned to 64 bytes, whose memory the garbage collector frees. */
    public static Tensor allocate(DataType type, long... shape) {
        TensorLayout layout = TensorLayout.contiguous(type, Shape.of(shape));
        return of(ShareableMemory.allocate(layout.byteSize(), ALIGNMENT), 0, layout);
    }

    /**
     * Returns a tensor of zeros with a description's type, shape and strides, as {@link #allocate(DataType, long...)}.
     *
     * @throws IllegalArgumentException if it describes a device's memory, which is a {@link Buffer}'s to hold
     */
    public static Tensor allocate(TensorDescriptor descriptor) {
        if (!descriptor.device().isHost()) {
            throw new IllegalArgumentException(
                    "cannot allocate " + descriptor + " here: use Device.allocate and a TensorView");
        }
        TensorLayout layout = TensorLayout.of(descriptor);
        return of(ShareableMemory.allocate(layout.byteSize(), ALIGNMENT), layout.bytesBefore(), layout);
    }

    /** Returns a copy of some values, as {@link #allocate} would hold them. With no shape it has one axis. */
    public static Tensor copyOf(float[] values, long... shape) {
        return copyOf(DataType.FLOAT32, MemorySegment.ofArray(values), shape);
    }

    /** Returns a tensor of {@code float64}, as {@link #copyOf(float[], long...)}. */
    public static Tensor copyOf(double[] values, long... shape) {
        return copyOf(DataType.FLOAT64, MemorySegment.ofArray(values), shape);
    }

    /** Returns a tensor of {@code int8}, as {@link #copyOf(float[], long...)}. */
    public static Tensor copyOf(byte[] values, long... shape) {
        return copyOf(DataType.INT8, MemorySegment.ofArray(values), shape);
    }

    /** Returns a tensor of {@code int16}, as {@link #copyOf(float[], long...)}. */
    public static Tensor copyOf(short[] values, long... shape) {
        return copyOf(DataType.INT16, MemorySegment.ofArray(values), shape);
    }

    /** Returns a tensor of {@code int32}, as {@link #copyOf(float[], long...)}. */
    public static Tensor copyOf(int[] values, long... shape) {
        return copyOf(DataType.INT32, MemorySegment.ofArray(values), shape);
    }

    /** Returns a tensor of {@code int64}, as {@link #copyOf(float[], long...)}. */
    public static Tensor copyOf(long[] values, long... shape) {
        return copyOf(DataType.INT64, MemorySegment.ofArray(values), shape);
    }

    /** Returns a tensor of {@code bool}, as {@link #copyOf(float[], long...)}. */
    public static Tensor copyOf(boolean[] values, long... shape) {
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (values[i] ? 1 : 0);
        }
        return copyOf(DataType.BOOL, MemorySegment.ofArray(bytes), shape);
    }

    /**
     * Returns a copy of packed elements of any type, such as {@code float16} from a segment over a {@code short[]}. With
     * no shape it has one axis.
     */
    public static Tensor copyOf(DataType type, MemorySegment values, long... shape) {
        long count = values.byteSize() * Byte.SIZE / Math.max(1, type.bits() * type.lanes());
        Shape wanted = shape.length == 0 ? Shape.of(count) : Shape.of(shape);
        if (TensorLayout.contiguous(type, wanted).byteSize() != values.byteSize()) {
            throw new IllegalArgumentException(count + " values do not fill the shape " + wanted);
        }
        Tensor tensor = allocate(type, wanted.toArray());
        tensor.copyFrom(values);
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
        return new Tensor(data, byteOffset, layout, TensorDevice.CPU, () -> {}, null);
    }

    /**
     * Unsafe: returns a tensor on any device, with no check of its bounds.
     *
     * @param data for a device's memory, its address as a segment of no length
     * @param onClose what {@link #close()} does
     */
    public static Tensor unsafeOf(
            MemorySegment data, long byteOffset, TensorLayout layout, TensorDevice device, Runnable onClose) {
        return new Tensor(data, byteOffset, layout, device, onClose, null);
    }

    /** Unsafe: as {@link #unsafeOf}, for memory that is valid while a storage can be acquired. */
    public static Tensor unsafeAdopt(
            MemorySegment memory, long byteOffset, TensorLayout layout, TensorDevice device, Storage storage) {
        return new Tensor(memory, byteOffset, layout, device, storage::close, storage);
    }

    /**
     * Returns the memory. For a tensor that a kernel has made, keep the tensor reachable while you use it. Closing that
     * tensor then costs some tens of microseconds, which a copy such as {@link #toFloats} avoids.
     */
    public MemorySegment data() {
        return storage == null ? memory : storage.guard(memory);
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
     * Returns its type, shape, strides and device, as all families describe them.
     *
     * @throws IllegalArgumentException if those have no name for its type or its device
     */
    public TensorDescriptor descriptor() {
        return layout.toDescriptor(device.toDeviceId());
    }

    /** Copies out elements of {@code float32}. */
    public float[] toFloats() {
        float[] values = new float[arrayLength(type().equals(DataType.FLOAT32), "float32")];
        read(MemorySegment.ofArray(values));
        return values;
    }

    /** Copies out elements of {@code float64}. */
    public double[] toDoubles() {
        double[] values = new double[arrayLength(type().equals(DataType.FLOAT64), "float64")];
        read(MemorySegment.ofArray(values));
        return values;
    }

    /** Copies out elements of any type of 8 bits, as their bits. */
    public byte[] toBytes() {
        byte[] values = new byte[arrayLength(hasBits(Byte.SIZE), "an 8-bit type")];
        read(MemorySegment.ofArray(values));
        return values;
    }

    /** Copies out elements of any type of 16 bits, as their bits. */
    public short[] toShorts() {
        short[] values = new short[arrayLength(hasBits(Short.SIZE), "a 16-bit type")];
        read(MemorySegment.ofArray(values));
        return values;
    }

    /** Copies out elements of {@code int32} or {@code uint32}. */
    public int[] toInts() {
        int[] values = new int[arrayLength(isInteger() && hasBits(Integer.SIZE), "int32")];
        read(MemorySegment.ofArray(values));
        return values;
    }

    /** Copies out elements of {@code int64} or {@code uint64}. */
    public long[] toLongs() {
        long[] values = new long[arrayLength(isInteger() && hasBits(Long.SIZE), "int64")];
        read(MemorySegment.ofArray(values));
        return values;
    }

    /** Copies out elements of {@code bool}. */
    public boolean[] toBooleans() {
        boolean[] values = new boolean[arrayLength(type().equals(DataType.BOOL), "bool")];
        byte[] bytes = toBytes();
        for (int i = 0; i < values.length; i++) {
            values[i] = bytes[i] != 0;
        }
        return values;
    }

    private boolean hasBits(int bits) {
        return type().bits() == bits && type().lanes() == 1;
    }

    private boolean isInteger() {
        return type().code() == DataType.INT || type().code() == DataType.UINT;
    }

    private int arrayLength(boolean fits, String wanted) {
        if (!fits || !device.isHost()) {
            throw new IllegalStateException(this + " is not of " + wanted + " in the host's memory: use copyTo");
        }
        return Math.toIntExact(shape().elements());
    }

    /** Returns a contiguous copy, as {@link #allocate} would hold it, which needs no closing. */
    public Tensor copy() {
        requireHost();
        Tensor copy = allocate(type(), shape().toArray());
        read(copy.memory);
        return copy;
    }

    /**
     * Copies the elements to a heap or native segment, with no gaps.
     *
     * @throws IllegalArgumentException if the segment is of another size
     */
    public void copyTo(MemorySegment values) {
        requirePacked(values);
        read(values);
    }

    /**
     * Copies the elements to the start of a buffer, after the stream's earlier work, and waits for that. The tensor may
     * be in the host's memory, or be contiguous on the stream's device.
     */
    public void copyTo(Buffer buffer, Stream stream) {
        acquire();
        try {
            TensorCopies.toBuffer(this, memory, buffer, stream);
        } finally {
            release();
        }
    }

    /**
     * Overwrites the elements with those of a heap or native segment.
     *
     * @throws IllegalArgumentException if the segment is of another size
     */
    public void copyFrom(MemorySegment values) {
        requirePacked(values);
        acquire();
        try {
            if (contiguous) {
                MemorySegment.copy(values, 0, memory, byteOffset, values.byteSize());
            } else {
                TensorCopies.forEachRun(
                        layout,
                        (at, packed, size) -> MemorySegment.copy(values, packed, memory, byteOffset + at, size));
            }
        } finally {
            release();
        }
    }

    private void read(MemorySegment values) {
        acquire();
        try {
            if (contiguous) {
                MemorySegment.copy(memory, byteOffset, values, 0, values.byteSize());
            } else {
                TensorCopies.forEachRun(
                        layout,
                        (at, packed, size) -> MemorySegment.copy(memory, byteOffset + at, values, packed, size));
            }
        } finally {
            release();
        }
    }

    private void requireHost() {
        if (!device.isHost()) {
            throw new IllegalStateException(this + " is not in the host's memory: copy it to a Buffer");
        }
    }

    private void requirePacked(MemorySegment values) {
        requireHost();
        if (values.byteSize() != TensorCopies.packedSize(layout)) {
            throw new IllegalArgumentException("%s has %d bytes of elements, and the segment has %d"
                    .formatted(this, TensorCopies.packedSize(layout), values.byteSize()));
        }
    }

    private void acquire() {
        if (storage != null) {
            storage.acquire();
        }
    }

    @SuppressWarnings("ReachabilityFenceUsage") // Its callers call it in a finally block.
    private void release() {
        if (storage != null) {
            storage.release();
        }
        Reference.reachabilityFence(this);
    }

    /**
     * Unsafe: returns its address as a TVM-FFI object, which is valid while this tensor is reachable. The
     * {@code DLTensor} is 24 bytes further on.
     */
    public long unsafeAddress() {
        long address = objectAddress;
        return address != 0 ? address : writeObject();
    }

    private synchronized long writeObject() {
        if (objectAddress == 0) {
            boolean neverClosed =
                    storage == null && NEVER_CLOSED.contains(memory.scope().getClass());
            MemorySegment written = TensorObject.write(memory.address(), byteOffset, layout, device, neverClosed);
            object = written;
            objectAddress = written.address();
        }
        return objectAddress;
    }

    /** Unsafe: returns the storage that it was {@linkplain #unsafeAdopt adopted} with. */
    public Optional<Storage> unsafeStorage() {
        return Optional.ofNullable(storage);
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
