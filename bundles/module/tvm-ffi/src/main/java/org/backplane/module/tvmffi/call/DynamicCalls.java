package org.backplane.module.tvmffi.call;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.backplane.module.PackedFunction;
import org.backplane.module.Tensor;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.SafeCalls;
import org.jspecify.annotations.Nullable;

/** Calls with values of any type. */
public final class DynamicCalls {
    private DynamicCalls() {}

    /** Java passes {@code call(null)} as no array, and it means one argument of None. */
    public static @Nullable Object[] argumentsOf(@Nullable Object @Nullable [] given) {
        return given == null ? new Object[1] : given;
    }

    public static @Nullable Object call(FunctionLink link, @Nullable Object @Nullable [] given) {
        @Nullable Object[] arguments = argumentsOf(given);
        CallTarget target = arguments.length <= CallFrames.ROOM ? link.tryEnterAtHome() : null;
        if (target == null) {
            return callAwayFromHome(link, arguments);
        }
        try {
            return call(target, CallFrames.home(), arguments);
        } finally {
            FunctionLink.exitAtHome();
        }
    }

    private static @Nullable Object callAwayFromHome(FunctionLink link, @Nullable Object[] arguments) {
        return whileEntered(link, arguments.length, (target, frame) -> call(target, frame, arguments));
    }

    /** What runs while a link is entered. */
    public interface Entered {
        @Nullable
        Object run(CallTarget target, long frame);
    }

    /** Enters a link from any thread, with a frame for so many arguments. */
    public static @Nullable Object whileEntered(FunctionLink link, int arguments, Entered action) {
        long frame = CallFrames.take(arguments);
        try {
            CallTarget target = link.enter(frame);
            boolean failed = true;
            try {
                Object result = action.run(target, frame);
                failed = false;
                return result;
            } finally {
                link.exit(target, frame, failed);
            }
        } finally {
            CallFrames.give(frame);
        }
    }

    /** Calls a function that the caller keeps loaded. */
    public static @Nullable Object call(CallTarget target, @Nullable Object... arguments) {
        long frame = CallFrames.take(arguments.length);
        try {
            return call(target, frame, arguments);
        } finally {
            CallFrames.give(frame);
        }
    }

    private static @Nullable Object call(CallTarget target, long frame, @Nullable Object[] arguments) {
        PackedFunction inJava = target.inJava();
        return inJava == null ? callNative(target, frame, arguments) : inJava.call(arguments);
    }

    /** Serves the usual call, of numbers and a few tensors, with no {@link Encoder} and no lists. */
    private static @Nullable Object callNative(CallTarget target, long frame, @Nullable Object[] arguments) {
        MemorySegment a = MemorySegment.NULL;
        MemorySegment b = a;
        MemorySegment c = a;
        MemorySegment d = a;
        int tensors = 0;
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i] instanceof Tensor tensor
                    && tensor.unsafeStorage().isEmpty()
                    && tensors++ < SafeCalls.FEW) {
                Tensors.write(CallFrames.argument(frame, i), tensor, target.takesObjectAt(i));
                d = c;
                c = b;
                b = a;
                a = tensor.data();
            } else if (!Encoder.writeNumber(CallFrames.argument(frame, i), arguments[i])) {
                return callWithEncoder(target, frame, arguments);
            }
        }
        try {
            if (SafeCalls.call(target.code(), target.self(), frame, arguments.length, a, b, c, d) != 0) {
                throw target.owner().engine().errors.take(frame, target.info().name());
            }
            long result = CallFrames.result(frame);
            return Memory.getInt(result) == Abi.NONE
                    ? null
                    : Decoder.take(target.owner(), tensorsIn(arguments), result);
        } finally {
            for (Object argument : arguments) {
                if (argument instanceof Tensor tensor) {
                    Tensors.afterCall(target.owner(), tensor);
                }
            }
        }
    }

    private static List<Tensor> tensorsIn(@Nullable Object[] arguments) {
        List<Tensor> tensors = new ArrayList<>(0);
        for (Object argument : arguments) {
            if (argument instanceof Tensor tensor) {
                tensors.add(tensor);
            }
        }
        return tensors;
    }

    private static @Nullable Object callWithEncoder(CallTarget target, long frame, @Nullable Object[] arguments) {
        Engine engine = target.owner().engine();
        try (Encoder encoder = new Encoder(engine)) {
            for (int i = 0; i < arguments.length; i++) {
                encoder.write(CallFrames.argument(frame, i), arguments[i], target.takesObjectAt(i));
            }
            if (SafeCalls.call(target.code(), target.self(), frame, arguments.length, encoder.segments()) != 0) {
                throw engine.errors.take(frame, target.info().name());
            }
            long result = CallFrames.result(frame);
            return Memory.getInt(result) == Abi.NONE ? null : Decoder.take(target.owner(), encoder.tensors(), result);
        }
    }

    /** Calls a function on a frame that holds its arguments, and leaves the result there. */
    public static void callRaw(CallTarget target, long frame, int count) {
        if (SafeCalls.call(target.code(), target.self(), frame, count, List.of()) != 0) {
            throw target.owner().engine().errors.take(frame, target.info().name());
        }
    }
}
