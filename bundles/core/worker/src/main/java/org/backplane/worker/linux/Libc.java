package org.backplane.worker.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import org.backplane.runtime.Ffm;

/**
 * Calls functions of the C library that take only integers and pointers. Both processors pass those in registers, so one
 * handle serves them all, and a worker's start links only that.
 */
final class Libc {
    // asm-generic/fcntl.h
    static final int O_RDWR = 0x2;
    static final int O_NOCTTY = 0x100;
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x80000;
    static final int O_PATH = 0x200000;

    @SuppressWarnings("restricted")
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    private Libc() {}

    /** Calls a function that returns an {@code int}, which is -1 if it has failed. */
    static int callInt(String function, long... arguments) throws IOException {
        return (int) call(function, true, arguments);
    }

    /** Calls a function that returns an offset or an address, which is -1 if it has failed. */
    static long callLong(String function, long... arguments) throws IOException {
        return call(function, false, arguments);
    }

    /** Calls a function that takes a string and flags, and returns a descriptor. */
    static int open(String function, String name, int flags) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return callInt(function, arena.allocateFrom(name).address(), flags);
        }
    }

    /** Calls a function whose failure leaves nothing to do. */
    static void attempt(String function, long... arguments) {
        try {
            callInt(function, arguments);
        } catch (IOException _) {
            // As the method says.
        }
    }

    private static long call(String function, boolean narrow, long[] arguments) throws IOException {
        MemorySegment address = Linker.nativeLinker()
                .defaultLookup()
                .find(function)
                .orElseThrow(() -> new IOException("the C library lacks " + function));
        long[] all = Arrays.copyOf(arguments, 6);
        long result;
        int errno;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            result = (long) CALL.invokeExact(address, state, all[0], all[1], all[2], all[3], all[4], all[5]);
            errno = state.get(JAVA_INT, 0);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
        if ((narrow ? (int) result : result) == -1) {
            String text = Ffm.unsafeString(MemorySegment.ofAddress(callLong("strerror", errno)));
            throw new IOException(function + " failed: " + text);
        }
        return result;
    }
}
