package org.backplane.module.tvmffi.abi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.runtime.Ffm;

/**
 * Downcalls with the signature that every TVM-FFI function has.
 *
 * <p>A kernel gets its tensors' memory through a struct, where FFM cannot see it, so another thread could close an arena
 * under it. Each tensor's segment is therefore passed as a further argument too. The kernel never looks at those, which
 * both platforms' calling conventions allow, and FFM checks them and keeps them open.
 */
public final class SafeCalls {
    /** A method handle cannot take many more. */
    static final int MOST_SEGMENTS = 64;

    public static final int FEW = 4;
    private static final MethodHandle WITH_FEW = handle(FEW);
    private static final Class<?> COLLECTED = Arena.ofAuto().scope().getClass();

    private static final class Many {
        static final MethodHandle HANDLE = handle(MOST_SEGMENTS).asSpreader(MemorySegment[].class, MOST_SEGMENTS);
    }

    private SafeCalls() {}

    /** Returns a handle of the type {@code (function, self, arguments, count, result, segments...) int}. */
    public static MethodHandle handle(int segments) {
        return Ffm.downcall(
                FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG)
                        .appendArgumentLayouts(
                                Collections.nCopies(segments, ADDRESS).toArray(MemoryLayout[]::new)),
                false);
    }

    /** Calls a function on a frame, and returns its status. */
    public static int call(MemorySegment function, long self, long frame, int count, List<MemorySegment> segments) {
        return call(function, self, CallFrames.argument(frame, 0), count, CallFrames.result(frame), segments);
    }

    public static int call(
            MemorySegment function, long self, long arguments, int count, long result, List<MemorySegment> segments) {
        try {
            if (segments.size() > FEW) {
                return (int)
                        Many.HANDLE.invokeExact(function, self, arguments, count, result, oneOfEachArena(segments));
            }
            return (int) WITH_FEW.invokeExact(
                    function,
                    self,
                    arguments,
                    count,
                    result,
                    at(segments, 0),
                    at(segments, 1),
                    at(segments, 2),
                    at(segments, 3));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Calls a function on a frame with up to {@link #FEW} segments, the rest being {@code NULL}. */
    public static int call(
            MemorySegment function,
            long self,
            long frame,
            int count,
            MemorySegment a,
            MemorySegment b,
            MemorySegment c,
            MemorySegment d) {
        try {
            return (int) WITH_FEW.invokeExact(
                    function, self, CallFrames.argument(frame, 0), count, CallFrames.result(frame), a, b, c, d);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** An automatic arena cannot be closed, and the caller keeps it reachable. */
    static boolean needsGuard(MemorySegment segment) {
        return !COLLECTED.isInstance(segment.scope());
    }

    /** Returns the code of a function object. It takes the object as {@code self}. */
    public static MemorySegment codeOf(long function) {
        return MemorySegment.ofAddress(Memory.getLong(function + Abi.CELL));
    }

    private static MemorySegment at(List<MemorySegment> segments, int index) {
        return index < segments.size() ? segments.get(index) : MemorySegment.NULL;
    }

    private static MemorySegment[] oneOfEachArena(List<MemorySegment> segments) {
        Map<MemorySegment.Scope, MemorySegment> arenas = new HashMap<>();
        for (MemorySegment segment : segments) {
            if (needsGuard(segment)) {
                arenas.put(segment.scope(), segment);
            }
        }
        if (arenas.size() > MOST_SEGMENTS) {
            throw new IllegalArgumentException(
                    "one call takes memory from at most %d closeable arenas, not %d: share one, or use Tensor.allocate"
                            .formatted(MOST_SEGMENTS, arenas.size()));
        }
        MemorySegment[] all = arenas.values().toArray(new MemorySegment[MOST_SEGMENTS]);
        Arrays.fill(all, arenas.size(), all.length, MemorySegment.NULL);
        return all;
    }
}
