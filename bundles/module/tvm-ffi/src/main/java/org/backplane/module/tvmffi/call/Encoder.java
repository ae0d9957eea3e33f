package org.backplane.module.tvmffi.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.module.DataType;
import org.backplane.module.Opaque;
import org.backplane.module.PackedFunction;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.DlTensors;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** Writes the Java values of one call as {@code TVMFFIAny}, and keeps what those refer to until it is closed. */
public final class Encoder implements AutoCloseable {
    /** Also what stops a list that holds itself. */
    static final int DEEPEST = 64;

    private final Engine engine;
    private final List<Tensor> tensors = new ArrayList<>(4);
    private final List<MemorySegment> segments = new ArrayList<>(4);
    private @Nullable List<Runnable> endings;
    private @Nullable Arena arena;
    private int depth;

    public Encoder(Engine engine) {
        this.engine = engine;
    }

    List<Tensor> tensors() {
        return tensors;
    }

    /** Returns the memory that must stay open during the call. */
    List<MemorySegment> segments() {
        return segments;
    }

    /** Writes a borrowed value. */
    public void write(long slot, @Nullable Object value, boolean tensorAsObject) {
        if (value instanceof Tensor tensor) {
            Tensor.Storage storage = tensor.unsafeStorage().orElse(null);
            if (storage == null) {
                segments.add(tensor.data());
            } else {
                storage.acquire();
            }
            tensors.add(tensor);
            Tensors.write(slot, tensor, tensorAsObject);
        } else if (!writeNumber(slot, value)) {
            writeOther(slot, value);
        }
    }

    /** Returns false, and writes nothing, for any other value. */
    static boolean writeNumber(long slot, @Nullable Object value) {
        if (value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte) {
            Memory.putAny(slot, Abi.INT, ((Number) value).longValue());
            return true;
        }
        if (value instanceof Double || value instanceof Float) {
            Memory.putAny(slot, Abi.FLOAT, Double.doubleToRawLongBits(((Number) value).doubleValue()));
            return true;
        }
        return false;
    }

    private void writeOther(long slot, @Nullable Object value) {
        switch (value) {
            case null -> Memory.putAny(slot, Abi.NONE, 0);
            case Boolean flag -> Memory.putAny(slot, Abi.BOOL, flag ? 1 : 0);
            case String text
            when text.indexOf('\0') < 0 ->
                Memory.putAny(slot, Abi.RAW_STRING, arena().allocateFrom(text).address());
            case String text -> borrow(slot, Abi.STRING, newText(Abi.STRING, text.getBytes(UTF_8)));
            case byte[] bytes -> Memory.putAny(slot, Abi.BYTES_POINTER, Memory.newSpan(arena(), bytes));
            case DataType type -> Memory.putAny(slot, Abi.DATA_TYPE, DlTensors.pack(type));
            case TensorDevice device -> Memory.putAny(slot, Abi.DEVICE, DlTensors.pack(device));
            case Shape shape ->
                borrow(slot, Abi.SHAPE, newSpan(Abi.SHAPE, MemorySegment.ofArray(shape.toArray()), shape.rank()));
            case MemorySegment pointer
            when pointer.isNative() -> {
                segments.add(pointer);
                Memory.putAny(slot, Abi.POINTER, pointer.address());
            }
            case List<?> items -> writeContainer(slot, "ffi.Array", items.toArray());
            case Map<?, ?> entries -> {
                List<@Nullable Object> flat = new ArrayList<>();
                entries.forEach((key, item) -> {
                    flat.add(key);
                    flat.add(item);
                });
                writeContainer(slot, "ffi.Map", flat.toArray());
            }
            case NativeObject object -> lend(slot, object.hold());
            case PackedFunction function -> {
                Optional<Hold<ObjectReference>> held =
                        function instanceof NativeFunction own ? own.hold() : Optional.empty();
                held.ifPresentOrElse(
                        hold -> lend(slot, hold),
                        () -> lend(slot, Abi.FUNCTION, engine.javaObjects.function(function)));
            }
            case Opaque opaque -> lend(slot, Abi.HOST_OBJECT, engine.javaObjects.opaque(opaque));
            default -> writeOther(slot, converted(value));
        }
    }

    /** Returns whether something that is no list, map or tensor can be written as it is. */
    public static boolean isValue(Object value) {
        return switch (value) {
            case Long _, Integer _, Short _, Byte _, Double _, Float _, Boolean _, String _, byte[] _ -> true;
            case DataType _, TensorDevice _, Shape _, NativeObject _, PackedFunction _, Opaque _ -> true;
            default -> value instanceof MemorySegment pointer && pointer.isNative();
        };
    }

    /** The device family may be absent, so its classes are told by their names before one is loaded. */
    public static Object converted(Object value) {
        String type = value.getClass().getTypeName();
        if (type.startsWith("org.backplane.tensor.") || type.startsWith("org.backplane.device.")) {
            return SharedTypes.toValue(value);
        }
        throw new IllegalArgumentException(
                "a kernel cannot take a " + type
                        + ": pass a type that PackedFunction lists, such as a Tensor in native memory, or wrap it in an Opaque");
    }

    /** Writes a value that the receiver owns, as a callback's result. */
    void writeOwned(long slot, @Nullable Object value) {
        if (value instanceof String text) {
            Memory.putAny(slot, Abi.STRING, newText(Abi.STRING, text.getBytes(UTF_8)));
        } else if (value instanceof byte[] bytes) {
            Memory.putAny(slot, Abi.BYTES, newText(Abi.BYTES, bytes));
        } else {
            write(slot, value, true);
            // No downcall follows that would check these.
            if (segments.stream()
                    .anyMatch(each -> !each.scope().isAlive() || !each.isAccessibleBy(Thread.currentThread()))) {
                Memory.putAny(slot, Abi.NONE, 0);
                throw new IllegalStateException("a callback returned memory that is closed, or is another thread's");
            }
            if (Memory.getInt(slot) >= Abi.FIRST_OBJECT) {
                ReferenceCounts.retain(Memory.getLong(slot + Abi.PAYLOAD));
            }
        }
    }

    static void requireDepth(int depth) {
        if (depth > DEEPEST) {
            throw new IllegalArgumentException(
                    "lists and maps are nested more than " + DEEPEST + " deep, or one holds itself");
        }
    }

    private void writeContainer(long slot, String constructor, @Nullable Object[] items) {
        requireDepth(++depth);
        CallTarget make = engine.runtime("a list or a map").builtIn(constructor);
        long frame = CallFrames.take(items.length);
        try {
            for (int i = 0; i < items.length; i++) {
                write(CallFrames.argument(frame, i), items[i], true);
            }
            DynamicCalls.callRaw(make, frame, items.length);
            borrow(
                    slot,
                    Memory.getInt(CallFrames.result(frame)),
                    Memory.getLong(CallFrames.result(frame) + Abi.PAYLOAD));
        } finally {
            CallFrames.give(frame);
            depth--;
        }
    }

    private long newText(int type, byte[] bytes) {
        return newSpan(type, MemorySegment.ofArray(bytes), bytes.length);
    }

    /** Makes an object in one block with its content and a NUL, so that {@code free} itself is its deleter. */
    private long newSpan(int type, MemorySegment content, long count) {
        long object = engine.libc.calloc(1, Abi.CELL + Abi.SPAN_SIZE + content.byteSize() + 1);
        if (object == 0) {
            throw new OutOfMemoryError("no native memory is left for " + content.byteSize() + " bytes");
        }
        ReferenceCounts.initialise(object, type, engine.free);
        Memory.fillSpan(object + Abi.CELL, content, count);
        return object;
    }

    private void borrow(long slot, int type, long owned) {
        atEnd(() -> ReferenceCounts.release(owned));
        Memory.putAny(slot, type, owned);
    }

    private void lend(long slot, int type, long javaObject) {
        atEnd(() -> engine.javaObjects.release(javaObject));
        Memory.putAny(slot, type, javaObject);
    }

    private void lend(long slot, Hold<ObjectReference> hold) {
        atEnd(hold::close);
        long object = hold.get().lend();
        Memory.putAny(slot, Memory.getInt(object + Abi.TYPE_INDEX), object);
    }

    @SuppressWarnings("MustBeClosedChecker") // By close().
    private Arena arena() {
        if (arena == null) {
            arena = Arena.ofConfined();
            atEnd(arena::close);
        }
        return arena;
    }

    private void atEnd(Runnable ending) {
        if (endings == null) {
            endings = new ArrayList<>();
        }
        endings.add(ending);
    }

    /** Containers go before their items, so that only what a kernel has kept still counts as shared. */
    @Override
    public void close() {
        if (endings != null) {
            endings.reversed().forEach(Runnable::run);
        }
        for (int i = 0; i < tensors.size(); i++) {
            Tensors.afterCall(engine.runtimeOwner, tensors.get(i));
            tensors.get(i).unsafeStorage().ifPresent(Tensor.Storage::release);
        }
    }
}
