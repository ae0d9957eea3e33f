package org.backplane.worker.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Optional;

/** Ties a worker's life to its parent's, and ends it. */
public final class Processes {
    // linux/prctl.h, asm-generic/signal.h and asm-generic/resource.h
    private static final int PR_SET_PDEATHSIG = 1;
    private static final int SIGKILL = 9;
    private static final int RLIMIT_CORE = 4;
    private static final List<String> SIGNALS = List.of(
            "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
            "TERM");

    /** The JDK reports a process that a signal has ended with the signal's number above this. */
    private static final int SIGNALLED = 128;

    private Processes() {}

    /**
     * Makes this process a worker. The kernel kills it when the thread that started it ends, even if this JVM hangs by
     * then. It leaves the terminal's process group, so Ctrl-C reaches only the parent, and it dumps no core. The
     * calling thread must last as long as the process.
     */
    public static void becomeWorkerOf(long parent) throws IOException {
        Libc.callInt("prctl", PR_SET_PDEATHSIG, SIGKILL);
        if (Libc.callInt("getppid") != parent) {
            exitNow();
        }
        Libc.callInt("setsid");
        try (Arena arena = Arena.ofConfined()) {
            Libc.callInt(
                    "setrlimit", RLIMIT_CORE, arena.allocate(2 * Long.BYTES).address());
        }
    }

    /** Ends this process and those that it has started, and runs none of a library's exit handlers. */
    public static void exitNow() {
        killGroup(ProcessHandle.current().pid());
        Libc.attempt("_exit", 1);
    }

    /** Kills a worker's process group, which has whatever its libraries have started. */
    public static void killGroup(long worker) {
        Libc.attempt("kill", -worker, SIGKILL);
    }

    /** Returns the signal behind an exit status, such as {@code SIGKILL}. */
    public static Optional<String> signalOf(int status) {
        int number = status - SIGNALLED;
        return number >= 1 && number <= SIGNALS.size()
                ? Optional.of("SIG" + SIGNALS.get(number - 1))
                : Optional.empty();
    }
}
