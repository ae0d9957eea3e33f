package org.backplane.module.tvmffi;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.backplane.module.PackedFunction;
import org.backplane.module.Tensor;
import org.jspecify.annotations.Nullable;

/** Calls with values of any type. */
final class DynamicCalls {
    /** What {@code call(null)} means. */
    static final @Nullable Object[] ONE_NONE = {null};

    private DynamicCalls() {}

    static @Nullable Object call(Site site, @Nullable Object @Nullable [] given) {
        @Nullable Object[] arguments = given == null ? ONE_NONE : given;
        Target target = arguments.length <= Frames.ROOM ? site.tryEnterAtHome() : null;
        if (target == null) {
            return callAwayFromHome(site, arguments);
        }
        try {
            return call(target, Frames.home(), arguments);
        } finally {
            Site.exitAtHome();
        }
    }

    private static @Nullable Object callAwayFromHome(Site site, @Nullable Object[] arguments) {
        return whileEntered(site, arguments.length, (target, frame) -> call(target, frame, arguments));
    }

    /** What runs inside a site, with a frame. */
    interface Entered {
        @Nullable
        Object run(Target target, long frame);
    }

    /** Enters a site from any thread, with a frame for so many arguments. */
    static @Nullable Object whileEntered(Site site, int arguments, Entered action) {
        long frame = Frames.take(arguments);
        try {
            Target target = site.enter(frame);
            boolean failed = true;
            try {
                Object result = action.run(target, frame);
                failed = false;
                return result;
            } finally {
                site.exit(target, frame, failed);
            }
        } finally {
            Frames.give(frame);
        }
    }

    /** Calls a function that the caller keeps loaded. */
    static @Nullable Object call(Target target, @Nullable Object... arguments) {
        long frame = Frames.take(arguments.length);
        try {
            return call(target, frame, arguments);
        } finally {
            Frames.give(frame);
        }
    }

    private static @Nullable Object call(Target target, long frame, @Nullable Object[] arguments) {
        PackedFunction inJava = target.inJava();
        return inJava == null ? callNative(target, frame, arguments) : inJava.call(arguments);
    }

    /** Serves the usual call, of numbers and a few tensors, with no {@link Encoder} and no lists. */
    private static @Nullable Object callNative(Target target, long frame, @Nullable Object[] arguments) {
        MemorySegment a = MemorySegment.NULL;
        MemorySegment b = a;
        MemorySegment c = a;
        MemorySegment d = a;
        int tensors = 0;
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i] instanceof Tensor tensor
                    && tensor.unsafeStorage().isEmpty()
                    && tensors++ < SafeCalls.FEW) {
                Tensors.write(Frames.argument(frame, i), tensor, target.takesObjectAt(i));
                d = c;
                c = b;
                b = a;
                a = tensor.data();
            } else if (!Encoder.writeNumber(Frames.argument(frame, i), arguments[i])) {
                return callWithEncoder(target, frame, arguments);
            }
        }
        try {
            if (SafeCalls.call(target, frame, arguments.length, a, b, c, d) != 0) {
                throw target.home().engine().errors.take(frame, target.info().name());
            }
            long result = Frames.result(frame);
            return Memory.getInt(result) == Abi.NONE ? null : Decoder.take(target.home(), tensorsIn(arguments), result);
        } finally {
            for (Object argument : arguments) {
                if (argument instanceof Tensor tensor) {
                    Tensors.afterCall(target.home(), tensor);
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

    private static @Nullable Object callWithEncoder(Target target, long frame, @Nullable Object[] arguments) {
        Engine engine = target.home().engine();
        try (Encoder encoder = new Encoder(engine)) {
            for (int i = 0; i < arguments.length; i++) {
                encoder.write(Frames.argument(frame, i), arguments[i], target.takesObjectAt(i));
            }
            if (SafeCalls.call(target.code(), target.self(), frame, arguments.length, encoder.segments()) != 0) {
                throw engine.errors.take(frame, target.info().name());
            }
            long result = Frames.result(frame);
            return Memory.getInt(result) == Abi.NONE ? null : Decoder.take(target.home(), encoder.tensors(), result);
        }
    }

    /** Calls a function on a frame that holds its arguments, and leaves the result there. */
    static void callRaw(Target target, long frame, int count) {
        if (SafeCalls.call(target.code(), target.self(), frame, count, List.of()) != 0) {
            throw target.home().engine().errors.take(frame, target.info().name());
        }
    }
}
