package org.backplane.launcher;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Objects;

/**
 * Keeps a notice of the JDK's libjsig, which {@code bin/backplane} preloads, from the operator.
 *
 * <p>At a process's first call of {@code signal} for a signal of the JVM's, libjsig prints that chaining it is deprecated. NVRTC makes such a
 * call, nobody can act on the notice, and no flag turns it off. So the launcher makes the first call itself, with
 * standard error led elsewhere.
 */
@SuppressWarnings("restricted")
final class SignalChaining {
    private static final int STDERR = 2;
    private static final int O_WRONLY = 1;
    /** The JVM handles it by ignoring it, so to chain the default action after that changes nothing. */
    private static final int SIGXFSZ = 25;

    private final SymbolLookup libc = Linker.nativeLinker().defaultLookup();
    /** One shape for all the functions, since each further one would delay the start. None takes more registers. */
    private final MethodHandle twoWords =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG));

    private SignalChaining() {}

    /** Call it while no other thread prints. */
    static void silenceDeprecationNotice() {
        if (Objects.toString(System.getenv("LD_PRELOAD")).contains("libjsig.so")) {
            try (Arena arena = Arena.ofConfined()) {
                new SignalChaining().callSignalSilently(arena);
            } catch (Throwable _) {
                // The library was not preloaded after all. At worst the notice shows.
            }
        }
    }

    private void callSignalSilently(Arena arena) throws Throwable {
        MemorySegment signal =
                SymbolLookup.libraryLookup("libjsig.so", arena).find("signal").orElseThrow();
        int stderr = call("dup", STDERR, 0);
        int nowhere = call("open", arena.allocateFrom("/dev/null").address(), O_WRONLY);
        try {
            if (stderr >= 0 && nowhere >= 0) {
                call("dup2", nowhere, STDERR);
                int _ = (int) twoWords.invokeExact(signal, (long) SIGXFSZ, 0L);
            }
        } finally {
            call("dup2", stderr, STDERR);
            call("close", stderr, 0);
            call("close", nowhere, 0);
        }
    }

    private int call(String function, long first, long second) throws Throwable {
        return (int) twoWords.invokeExact(libc.find(function).orElseThrow(), first, second);
    }
}
