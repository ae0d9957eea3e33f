package org.backplane.linux;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.List;
import java.util.stream.IntStream;
import org.backplane.runtime.MemoryMap;

/**
 * The handlers that the JDK's libjsig has put behind the JVM's own.
 *
 * <p>The launcher preloads libjsig for runtimes such as Go's, which look at a fault and pass on what is not theirs. A
 * handler without {@code SA_SIGINFO} cannot do that: it takes every real crash, and the JVM writes no report. So a library
 * that sets one as it loads is refused, unless the operator has preloaded libjsig for it.
 */
final class ChainedHandlers {
    /** Set by {@code bin/backplane} when it, and not the operator, has preloaded libjsig. */
    static final String BY_LAUNCHER = "JSIG_PRELOADED_BY_BACKPLANE";

    private ChainedHandlers() {}

    /** Returns those of the signals whose chained handler is refused. */
    @SuppressWarnings("restricted")
    static List<Integer> refused(IntStream signals) {
        if (System.getenv(BY_LAUNCHER) == null
                || MemoryMap.all().stream().noneMatch(mapping -> mapping.name().endsWith("/libjsig.so"))) {
            return List.of();
        }
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle chained = Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup("libjsig.so", arena)
                                    .find("sigaction")
                                    .orElseThrow(),
                            SignalAction.DESCRIPTOR);
            return signals.filter(number -> hidesCrashes(SignalAction.of(number, chained)))
                    .boxed()
                    .toList();
        }
    }

    private static boolean hidesCrashes(SignalAction action) {
        return action.callsHandler() && !action.takesSiginfo();
    }
}
