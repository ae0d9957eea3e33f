package org.backplane.module.tvmffi;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import org.backplane.module.KernelException;
import org.backplane.module.Tensor;
import org.jspecify.annotations.Nullable;

/** The pieces of a typed call, in the order in which they run. {@link TypedCalls} finds them by name. */
final class TypedSteps {
    private TypedSteps() {}

    static @Nullable Target tryEnterAtHome(Site site) {
        return site.tryEnterAtHome();
    }

    static boolean hasEntered(@Nullable Target target) {
        return target != null;
    }

    static long homeFrame() {
        return Frames.home();
    }

    static long takeFrame(int arguments) {
        return Frames.take(arguments);
    }

    static Target enter(long frame, Site site) {
        try {
            return site.enter(frame);
        } catch (RuntimeException | Error e) {
            Frames.give(frame);
            throw e;
        }
    }

    static void writeLong(int index, Target target, long frame, long value) {
        Memory.putAny(Frames.argument(frame, index), Abi.INT, value);
    }

    static void writeBoolean(int index, Target target, long frame, boolean value) {
        Memory.putAny(Frames.argument(frame, index), Abi.BOOL, value ? 1 : 0);
    }

    static void writeDouble(int index, Target target, long frame, double value) {
        Memory.putAny(Frames.argument(frame, index), Abi.FLOAT, Double.doubleToRawLongBits(value));
    }

    static void writeTensor(int index, Target target, long frame, @Nullable Tensor tensor) {
        if (tensor == null) {
            Memory.putAny(Frames.argument(frame, index), Abi.NONE, 0);
        } else {
            Tensors.write(Frames.argument(frame, index), tensor, target.takesObjectAt(index));
        }
    }

    static MemorySegment code(Target target) {
        return target.code();
    }

    static long self(Target target) {
        return target.self();
    }

    static long arguments(long frame) {
        return Frames.argument(frame, 0);
    }

    static long result(long frame) {
        return Frames.result(frame);
    }

    static boolean needsGuard(boolean another, @Nullable Tensor tensor) {
        return another || (tensor != null && Tensors.isCloseable(tensor));
    }

    static MemorySegment memory(@Nullable Tensor tensor) {
        return tensor == null ? MemorySegment.NULL : tensor.data();
    }

    /** Returns the result's bits: those of a {@code double} for the floating types. */
    static long finish(Class<?> wanted, int status, Target target, long frame) {
        if (status != 0) {
            throw target.home().engine().errors.take(frame, target.info().name());
        }
        long slot = Frames.result(frame);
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

    private static long convertResult(Class<?> wanted, Target target, long slot) {
        if (wanted == void.class) {
            Counts.clear(slot);
            return 0;
        }
        Object value = convert(
                Decoder.take(target.home(), List.of(), slot),
                wanted,
                target.info().name());
        return value instanceof Double || value instanceof Float
                ? Double.doubleToRawLongBits(((Number) value).doubleValue())
                : value instanceof Number number ? number.longValue() : Boolean.TRUE.equals(value) ? 1 : 0;
    }

    static void afterCall(Target target, @Nullable Tensor tensor) {
        try {
            // A kernel that gets only pointers to DLTensors has no count that it could have raised.
            if (tensor != null && target.objectMask() != 0) {
                Tensors.afterCall(target.home(), tensor);
            }
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    static long leaveHome(@Nullable Throwable thrown, long result) {
        Site.exitAtHome();
        return result;
    }

    static long leave(@Nullable Throwable thrown, long result, Target target, long frame, Site site) {
        site.exit(target, frame, thrown != null);
        Frames.give(frame);
        return result;
    }

    static double toDouble(long bits) {
        return Double.longBitsToDouble(bits);
    }

    /** The whole of a call whose types need memory of their own. */
    static @Nullable Object callDynamically(Class<?> wanted, Site site, @Nullable Object[] arguments) {
        return convert(DynamicCalls.call(site, arguments), wanted, site.info().name(), arguments);
    }

    /** The whole of a call whose first argument is a stream. */
    static @Nullable Object callOnStream(Class<?> wanted, Site site, @Nullable Object[] arguments) {
        Object stream = requireNonNull(arguments[0], "stream");
        @Nullable Object[] rest = Arrays.copyOfRange(arguments, 1, arguments.length);
        return convert(
                StreamCalls.run(site, stream, rest, wanted != void.class),
                wanted,
                site.info().name(),
                rest);
    }

    private static @Nullable Object convert(
            @Nullable Object value, Class<?> wanted, String function, @Nullable Object... arguments) {
        Class<?> box = TypeCheck.boxed(wanted);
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
