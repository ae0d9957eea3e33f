package org.backplane.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.backplane.runtime.Ffm;

/** The parts of C's {@code struct sigaction} that the probe looks at. Both processors have the same layout. */
record SignalAction(long handler, int flags) {
    /** That of the function {@code sigaction}. */
    static final FunctionDescriptor DESCRIPTOR = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);

    private static final int SIZE = 256;
    private static final int FLAGS_OFFSET = 136;
    private static final int SIG_DFL = 0;
    private static final int SIG_IGN = 1;
    private static final int SA_SIGINFO = 4;

    /** Asks a {@code sigaction} function. A signal that it does not know has the default action. */
    static SignalAction of(int signal, MethodHandle sigaction) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment action = arena.allocate(SIZE, 8);
            return (int) sigaction.invokeExact(signal, MemorySegment.NULL, action) == 0
                    ? new SignalAction(action.get(JAVA_LONG, 0), action.get(JAVA_INT, FLAGS_OFFSET))
                    : new SignalAction(SIG_DFL, 0);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    boolean ignores() {
        return handler == SIG_IGN;
    }

    boolean callsHandler() {
        return handler != SIG_DFL && handler != SIG_IGN;
    }

    boolean takesSiginfo() {
        return (flags & SA_SIGINFO) != 0;
    }
}
