package org.backplane.module.tvmffi.typed;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import org.backplane.module.KernelException;
import org.backplane.module.Tensor;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.Decoder;
import org.backplane.module.tvmffi.call.DynamicCalls;
import org.backplane.module.tvmffi.call.FunctionLink;
import org.backplane.module.tvmffi.call.Tensors;
import org.backplane.module.tvmffi.call.Values;
import org.backplane.module.tvmffi.stream.StreamCalls;
import org.jspecify.annotations.Nullable;

/** The pieces of a typed call, in the order in which they run. {@link TypedCalls} finds them by name. */
final class TypedSteps {
    private TypedSteps() {}

    static @Nullable CallTarget tryEnterAtHome(FunctionLink link) {
        return link.tryEnterAtHome();
    }

    static boolean hasEntered(@Nullable CallTarget target) {
        return target != null;
    }

    static long homeFrame() {
        return CallFrames.home();
    }

    static long takeFrame(int arguments) {
        return CallFrames.take(arguments);
    }

    static CallTarget enter(long frame, FunctionLink link) {
        try {
            return link.enter(frame);
        } catch (RuntimeException | Error e) {
            CallFrames.give(frame);
            throw e;
        }
    }

    static void writeLong(int index, CallTarget target, long frame, long value) {
        Memory.putAny(CallFrames.argument(frame, index), Abi.INT, value);
    }

    static void writeBoolean(int index, CallTarget target, long frame, boolean value) {
        Memory.putAny(CallFrames.argument(frame, index), Abi.BOOL, value ? 1 : 0);
    }

    static void writeDouble(int index, CallTarget target, long frame, double value) {
        Memory.putAny(CallFrames.argument(frame, index), Abi.FLOAT, Double.doubleToRawLongBits(value));
    }

    static void writeTensor(int index, CallTarget target, long frame, @Nullable Tensor tensor) {
        if (tensor == null) {
            Memory.putAny(CallFrames.argument(frame, index), Abi.NONE, 0);
        } else {
            Tensors.write(CallFrames.argument(frame, index), tensor, target.takesObjectAt(index));
        }
    }

    static MemorySegment code(CallTarget target) {
        return target.code();
    }

    static long self(CallTarget target) {
        return target.self();
    }

    static long arguments(long frame) {
        return CallFrames.argument(frame, 0);
    }

    static long result(long frame) {
        return CallFrames.result(frame);
    }

    static boolean needsGuard(boolean another, @Nullable Tensor tensor) {
        return another || (tensor != null && Tensors.isCloseable(tensor));
    }

    static MemorySegment memory(@Nullable Tensor tensor) {
        return tensor == null ? MemorySegment.NULL : tensor.data();
    }

    /** Returns the result's bits: those of a {@code double} for the floating types. */
    static long finish(Class<?> wanted, int status, CallTarget target, long frame) {
        if (status != 0) {
            throw target.owner().engine().errors.take(frame, target.info().name());
        }
        long slot = CallFrames.result(frame);
        int type = Memory.getInt(slot);
        if (wanted == void.class && type < Abi.FIRST_OBJECT) {
            return 0;
        }
        long payload = Memory.getLong(slot + Abi.PAYLOAD);
        boolean asItIs = (wanted == double.class || wanted == float.class)
                ? type == Abi.FLOAT
                : type == Abi.INT && (wanted == long.class || (wanted == int.class && payload == (int) payload));
        if (asItIs) {
            return payload;
        }
        return wanted == boolean.class && type == Abi.BOOL
                ? (payload == 0 ? 0 : 1)
                : convertResult(wanted, target, slot);
    }

    private static long convertResult(Class<?> wanted, CallTarget target, long slot) {
        if (wanted == void.class) {
            ReferenceCounts.clear(slot);
            return 0;
        }
        Object value = convert(
                Decoder.take(target.owner(), List.of(), slot),
                wanted,
                target.info().name());
        return value instanceof Double || value instanceof Float
                ? Double.doubleToRawLongBits(((Number) value).doubleValue())
                : value instanceof Number number ? number.longValue() : Boolean.TRUE.equals(value) ? 1 : 0;
    }

    static void afterCall(CallTarget target, @Nullable Tensor tensor) {
        try {
            // A kernel that gets only pointers to DLTensors has no count that it could have raised.
            if (tensor != null && target.objectMask() != 0) {
                Tensors.afterCall(target.owner(), tensor);
            }
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    static long leaveHome(@Nullable Throwable thrown, long result) {
        FunctionLink.exitAtHome();
        return result;
    }

    static long leave(@Nullable Throwable thrown, long result, CallTarget target, long frame, FunctionLink link) {
        link.exit(target, frame, thrown != null);
        CallFrames.give(frame);
        return result;
    }

    static double toDouble(long bits) {
        return Double.longBitsToDouble(bits);
    }

    /** Makes a call whose types are not all primitives and tensors, through the dynamic path. */
    static @Nullable Object callDynamically(Class<?> wanted, FunctionLink link, @Nullable Object[] arguments) {
        return convert(DynamicCalls.call(link, arguments), wanted, link.info().name(), arguments);
    }

    /** Makes a call whose first argument is a stream. */
    static @Nullable Object callOnStream(Class<?> wanted, FunctionLink link, @Nullable Object[] arguments) {
        Object stream = requireNonNull(arguments[0], "stream");
        @Nullable Object[] rest = Arrays.copyOfRange(arguments, 1, arguments.length);
        return convert(
                StreamCalls.run(link, stream, rest, wanted != void.class),
                wanted,
                link.info().name(),
                rest);
    }

    private static @Nullable Object convert(
            @Nullable Object value, Class<?> wanted, String function, @Nullable Object... arguments) {
        Class<?> box = wanted.isPrimitive() ? TypeCheck.boxed(wanted) : wanted;
        if (value == null ? !wanted.isPrimitive() : box.isInstance(value)) {
            return value;
        }
        if (value instanceof Number number && (box == Double.class || box == Float.class)) {
            return box == Double.class ? (Object) number.doubleValue() : (Object) number.floatValue();
        }
        if (value instanceof Long number) {
            for (Number narrow : new Number[] {number.intValue(), number.shortValue(), number.byteValue()}) {
                if (box.isInstance(narrow) && narrow.longValue() == number) {
                    return narrow;
                }
            }
        }
        String found = value == null
                ? "None"
                : value instanceof Number
                        ? value.toString()
                        : "a " + value.getClass().getSimpleName();
        Values.discard(value, arguments);
        if (wanted == void.class) {
            return null;
        }
        throw new KernelException(
                function,
                "TypeError",
                "it returned " + found + ", and the method returns " + wanted.getSimpleName(),
                "");
    }
}
