package org.backplane.module.tvmffi.call;

import static java.util.stream.Collectors.joining;

import java.lang.foreign.Arena;
import java.util.Collections;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.backplane.module.KernelException;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.jspecify.annotations.Nullable;

/**
 * Errors in both directions. A raised error waits in a slot of the OS thread, so nothing may park a virtual thread
 * between a call and {@link #take}. Inside a callback it cannot leave its carrier.
 */
public final class Errors {
    private static final int MOST_FRAMES = 64;

    private final Engine engine;
    /** Java's last error on each thread. It replaces the runtime's slot if there is no runtime, and else gives the cause. */
    private final Map<Thread, KernelException> raised = Collections.synchronizedMap(new WeakHashMap<>());

    Errors(Engine engine) {
        this.engine = engine;
    }

    /** Throws the raised error unless the status is 0. */
    public void check(int status, String function) {
        if (status != 0) {
            long frame = CallFrames.take(0);
            try {
                throw take(frame, function);
            } finally {
                CallFrames.give(frame);
            }
        }
    }

    /** Takes this thread's error, and releases it at once, since its deleter is in the kernel's library. */
    public KernelException take(long frame, String function) {
        FfiRuntime runtime = engine.attachedRuntime();
        long out = CallFrames.argument(frame, 0);
        Memory.putLong(out, 0);
        if (runtime != null) {
            runtime.api().takeError(out);
        }
        long error = Memory.getLong(out);
        KernelException fromJava = raised.remove(Thread.currentThread());
        if (error == 0) {
            return fromJava == null
                    ? new KernelException(function, "RuntimeError", "it raised no error to say why", "")
                    : withCause(function, fromJava.kind(), fromJava.text(), fromJava.backtrace(), fromJava);
        }
        try {
            long cell = error + Abi.CELL;
            return withCause(
                    function,
                    Memory.spanText(cell),
                    Memory.spanText(cell + Abi.SPAN_SIZE),
                    Memory.spanText(cell + 2 * Abi.SPAN_SIZE),
                    fromJava);
        } finally {
            ReferenceCounts.release(error);
        }
    }

    private static KernelException withCause(
            String function, String kind, String text, String backtrace, @Nullable KernelException fromJava) {
        KernelException error = new KernelException(function, kind, text, backtrace);
        // Otherwise the kernel has handled Java's error, and raised another.
        if (fromJava != null && fromJava.kind().equals(kind) && fromJava.text().equals(text)) {
            error.initCause(fromJava.getCause());
        }
        return error;
    }

    /** Runs the Java side of an upcall. What it throws is raised, and makes the status a failure. */
    public int guard(IntSupplier body) {
        try {
            return body.getAsInt();
        } catch (Throwable e) {
            raise(e);
            return Abi.FAILED;
        }
    }

    public void raise(Throwable thrown) {
        set(errorOf(thrown));
    }

    /** Returns the error for native code to raise itself. If that reaches Java, it has what was thrown as its cause. */
    KernelException expect(Throwable thrown) {
        KernelException error = errorOf(thrown);
        raised.put(Thread.currentThread(), error);
        return error;
    }

    private static KernelException errorOf(Throwable thrown) {
        KernelException error = thrown instanceof KernelException known
                ? new KernelException("", known.kind(), known.text(), known.backtrace() + framesOf(thrown))
                : new KernelException(
                        "", kindOf(thrown), Objects.toString(thrown.getMessage(), thrown.toString()), framesOf(thrown));
        error.initCause(thrown);
        return error;
    }

    public void raise(String kind, String text) {
        set(new KernelException(kind, text));
    }

    private void set(KernelException error) {
        raised.put(Thread.currentThread(), error);
        FfiRuntime runtime = engine.attachedRuntime();
        if (runtime != null) {
            long[] object = new long[1];
            try (Arena arena = Arena.ofConfined()) {
                long kind = Memory.newSpan(arena, error.kind());
                long text = Memory.newSpan(arena, error.text());
                if (runtime.api().createError(kind, text, Memory.newSpan(arena, error.backtrace()), object) == 0) {
                    runtime.api().raise(object[0]);
                    ReferenceCounts.release(object[0]);
                }
            }
        }
    }

    /** The kinds are named after Python's exceptions. */
    private static String kindOf(Throwable thrown) {
        return switch (thrown) {
            case IllegalArgumentException _ -> "ValueError";
            case ClassCastException _ -> "TypeError";
            case IndexOutOfBoundsException _ -> "IndexError";
            case NoSuchElementException _ -> "KeyError";
            case UnsupportedOperationException _ -> "NotImplementedError";
            case OutOfMemoryError _ -> "MemoryError";
            default -> "RuntimeError";
        };
    }

    /** Returns the frames up to the upcall, in the form that TVM-FFI's other bindings parse. */
    private static String framesOf(Throwable thrown) {
        return Stream.of(thrown.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().equals(Errors.class.getName()))
                .limit(MOST_FRAMES)
                .map(frame -> "  File \"%s\", line %d, in %s.%s\n"
                        .formatted(
                                frame.getFileName(),
                                frame.getLineNumber(),
                                frame.getClassName(),
                                frame.getMethodName()))
                .collect(joining());
    }
}
