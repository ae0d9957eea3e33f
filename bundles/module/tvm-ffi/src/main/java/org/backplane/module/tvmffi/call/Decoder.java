package org.backplane.module.tvmffi.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.DlTensors;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.jspecify.annotations.Nullable;

/** Reads {@code TVMFFIAny} as Java values. Text and containers are copied, and other objects get a new reference. */
public final class Decoder implements AutoCloseable {
    // What the function from ffi.MapForwardIterFunctor takes.
    private static final int KEY = 0;
    private static final int VALUE = 1;
    private static final int ADVANCE = 2;

    private final ObjectOwner owner;
    private final List<Tensor> arguments;
    private final List<Runnable> made = new ArrayList<>(0);
    private @Nullable Arena borrowedMemory;
    private int depth;

    /** {@code arguments} are the call's tensors, which a result may be, or be a view of. */
    Decoder(ObjectOwner owner, List<Tensor> arguments) {
        this.owner = owner;
        this.arguments = arguments;
    }

    /** Reads a call's result, and releases it. */
    public static @Nullable Object take(ObjectOwner owner, List<Tensor> arguments, long slot) {
        Decoder decoder = new Decoder(owner, arguments);
        try (decoder) {
            return decoder.read(slot);
        } catch (RuntimeException | Error e) {
            decoder.made.forEach(Runnable::run);
            throw e;
        } finally {
            ReferenceCounts.clear(slot);
        }
    }

    @Nullable
    Object read(long slot) {
        int type = Memory.getInt(slot);
        long payload = Memory.getLong(slot + Abi.PAYLOAD);
        return switch (type) {
            case Abi.NONE -> null;
            case Abi.INT -> Long.valueOf(payload);
            case Abi.BOOL -> Boolean.valueOf(payload != 0);
            case Abi.FLOAT -> Double.valueOf(Double.longBitsToDouble(payload));
            case Abi.POINTER -> MemorySegment.ofAddress(payload);
            case Abi.DATA_TYPE -> DlTensors.unpackType(payload);
            case Abi.DEVICE -> DlTensors.unpackDevice(payload);
            case Abi.RAW_STRING -> Memory.text(payload);
            case Abi.SMALL_STRING -> new String(small(slot), UTF_8);
            case Abi.SMALL_BYTES -> small(slot);
            case Abi.BYTES_POINTER -> Memory.span(nonNull(type, payload));
            case Abi.TENSOR_POINTER -> borrowedTensor(nonNull(type, payload));
            case Abi.MOVED_OBJECT -> object(nonNull(type, Memory.getLong(nonNull(type, payload))));
            default -> {
                if (type < Abi.FIRST_OBJECT) {
                    throw new BackplaneException("a kernel gave a value of the unknown type index " + type);
                }
                yield object(nonNull(type, payload));
            }
        };
    }

    private static long nonNull(int type, long pointer) {
        if (pointer == 0) {
            throw new BackplaneException("a kernel gave NULL for a value of the type index " + type);
        }
        return pointer;
    }

    private static byte[] small(long slot) {
        return Memory.bytes(slot + Abi.PAYLOAD, Math.min(Abi.LONGEST_SMALL, Memory.getInt(slot + Abi.SMALL_LENGTH)));
    }

    private Object object(long object) {
        long cell = object + Abi.CELL;
        int type = Memory.getInt(object + Abi.TYPE_INDEX);
        Object own = type == Abi.FUNCTION || type == Abi.HOST_OBJECT
                ? owner.engine().javaObjects.valueOf(object)
                : null;
        if (own != null) {
            return own;
        }
        return switch (type) {
            case Abi.STRING -> Memory.spanText(cell);
            case Abi.BYTES -> Memory.span(cell);
            case Abi.SHAPE -> Shape.of(Memory.longs(Memory.getLong(cell), Memory.getLong(cell + Long.BYTES)));
            case Abi.TENSOR -> owner.engine().tensors.read(owner, object, arguments, tensor -> made.add(tensor::close));
            case Abi.FUNCTION -> {
                NativeFunction function = NativeFunction.ofObject(owner, object, Metadata.none("a kernel's function"));
                made.add(function::close);
                yield function;
            }
            case Abi.ARRAY, Abi.LIST -> nested(() -> list(cell));
            case Abi.MAP -> nested(() -> map("ffi.Map", type, object));
            case Abi.DICT -> nested(() -> map("ffi.Dict", type, object));
            default -> {
                NativeObject other = new NativeObject(owner, object);
                made.add(other::close);
                yield other;
            }
        };
    }

    @SuppressWarnings("MustBeClosedChecker") // By close().
    private Tensor borrowedTensor(long dlTensor) {
        Tensor known = owner.engine()
                .tensors
                .findInJava(dlTensor, DlTensors.layoutOf(dlTensor), DlTensors.deviceOf(dlTensor), arguments);
        if (known != null) {
            return known;
        }
        if (!owner.borrowed() || !arguments.isEmpty()) {
            throw new BackplaneException(
                    "a kernel returned a DLTensor* that nothing keeps alive: make it return an ffi.Tensor");
        }
        if (borrowedMemory == null) {
            borrowedMemory = Arena.ofShared();
        }
        return DlTensors.view(dlTensor, borrowedMemory);
    }

    private Object nested(Supplier<Object> container) {
        if (++depth > Encoder.DEEPEST) {
            throw new BackplaneException(
                    "a kernel gave lists or maps that are nested more than " + Encoder.DEEPEST + " deep");
        }
        try {
            return container.get();
        } finally {
            depth--;
        }
    }

    private List<@Nullable Object> list(long cell) {
        List<@Nullable Object> items = new ArrayList<>();
        for (long i = 0; i < Memory.getLong(cell + Long.BYTES); i++) {
            items.add(read(Memory.getLong(cell) + Abi.ANY_SIZE * i));
        }
        return Collections.unmodifiableList(items);
    }

    /** A map's layout is private to C++, so the runtime walks it. */
    private Map<@Nullable Object, @Nullable Object> map(String family, int type, long object) {
        FfiRuntime runtime = owner.engine().runtime("a map");
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        long frame = CallFrames.take(1);
        long iterator = 0;
        try {
            long size = Memory.getLong(step(runtime.builtIn(family + "Size"), frame, type, object) + Abi.PAYLOAD);
            iterator = Memory.getLong(
                    step(runtime.builtIn(family + "ForwardIterFunctor"), frame, type, object) + Abi.PAYLOAD);
            CallTarget next = CallTarget.ofObject(owner, iterator, Metadata.none("a map's iterator"));
            for (long i = 0; i < size; i++) {
                Object key = owned(step(next, frame, Abi.INT, KEY));
                entries.put(key, owned(step(next, frame, Abi.INT, VALUE)));
                step(next, frame, Abi.INT, ADVANCE);
            }
            return Collections.unmodifiableMap(entries);
        } finally {
            if (iterator != 0) {
                ReferenceCounts.release(iterator);
            }
            CallFrames.give(frame);
        }
    }

    /** Calls a function of one argument, and returns where its result is. */
    private static long step(CallTarget function, long frame, int type, long payload) {
        Memory.putAny(CallFrames.argument(frame, 0), type, payload);
        Memory.putAny(CallFrames.result(frame), Abi.NONE, 0);
        DynamicCalls.callRaw(function, frame, 1);
        return CallFrames.result(frame);
    }

    private @Nullable Object owned(long slot) {
        try {
            return read(slot);
        } finally {
            ReferenceCounts.clear(slot);
        }
    }

    /** Ends the tensors that a callback got as {@code DLTensor*}, after the calls that use them: their memory goes next. */
    @Override
    public void close() {
        if (borrowedMemory != null) {
            AdoptedTensor.closeWhenIdle(borrowedMemory);
        }
    }
}
