package org.backplane.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/** A memory fence on every thread of the process at once, by Linux's {@code membarrier(2)} or Windows' {@code FlushProcessWriteBuffers}. */
final class ProcessBarrier {
    // linux/membarrier.h
    private static final int PRIVATE_EXPEDITED = 1 << 3;
    private static final int REGISTER_PRIVATE_EXPEDITED = 1 << 4;

    private static final @Nullable Runnable FENCE = find();

    private ProcessBarrier() {}

    /** False on other systems, on old kernels, under a seccomp filter that forbids it, and without native access. */
    static boolean isAvailable() {
        return FENCE != null;
    }

    /** Returns once each running thread has passed a full fence. Does nothing where that is not available. */
    static void run() {
        if (FENCE != null) {
            FENCE.run();
        }
    }

    private static @Nullable Runnable find() {
        try {
            return Platform.current()
                    .map(platform -> platform.isLinux() ? registerMembarrier(platform) : flushWriteBuffers())
                    .orElse(null);
        } catch (IllegalCallerException nativeAccessDenied) {
            return null;
        }
    }

    private static Runnable flushWriteBuffers() {
        Runnable flush = () -> Win32.KERNEL32.call("FlushProcessWriteBuffers");
        flush.run();
        return flush;
    }

    @SuppressWarnings("restricted")
    private static @Nullable Runnable registerMembarrier(Platform platform) {
        Linker linker = Linker.nativeLinker();
        MethodHandle syscall = linker.downcallHandle(
                linker.defaultLookup().find("syscall").orElseThrow(),
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT),
                Linker.Option.firstVariadicArg(1));
        MethodHandle membarrier = MethodHandles.insertArguments(syscall, 0, (long) platform.membarrier());
        if (call(membarrier, REGISTER_PRIVATE_EXPEDITED) != 0 || call(membarrier, PRIVATE_EXPEDITED) != 0) {
            return null;
        }
        return () -> {
            if (call(membarrier, PRIVATE_EXPEDITED) != 0) {
                throw new IllegalStateException(
                        "membarrier(2) failed after it had worked; was a seccomp filter added?");
            }
        };
    }

    private static long call(MethodHandle membarrier, int command) {
        try {
            return (long) membarrier.invokeExact(command, 0, 0);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }
}
