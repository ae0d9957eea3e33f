package org.backplane.resolver;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.MemoryMap;

/** What the probe's child watches in its own process, and the few C functions that it needs for that. */
final class ProcessState {
    /** By number. Both platforms have the same ones. */
    private static final List<String> SIGNALS = List.of(
            "0", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE",
            "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM",
            "PROF", "WINCH", "IO", "PWR", "SYS");
    /** HotSpot takes these in normal running: for null checks, safepoints, division, sampling and closed sockets. */
    private static final Set<String> NEEDED = Set.of("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGUSR2", "SIGPIPE");

    private static final int SIG_IGN = 1;
    private static final int RLIMIT_CORE = 4;
    private static final int SIGACTION_SIZE = 256;

    private final MethodHandle sigaction =
            function("sigaction", FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS));
    private final MethodHandle exit = function("_exit", FunctionDescriptor.ofVoid(JAVA_INT));
    private long[] handlers = new long[0];
    private Set<String> files = Set.of();
    private int foreignThreads;

    static String signalName(int number) {
        return number < SIGNALS.size() ? "SIG" + SIGNALS.get(number) : "signal " + number;
    }

    @SuppressWarnings("restricted")
    private static MethodHandle function(String name, FunctionDescriptor descriptor) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().find(name).orElseThrow(), descriptor);
    }

    void forbidCoreDumps() {
        try (Arena arena = Arena.ofConfined()) {
            int _ = (int) function("setrlimit", FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS))
                    .invokeExact(RLIMIT_CORE, arena.allocate(16, 8));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Ends the process with no exit handlers, which would wait for a hung {@code dlopen} or run the library's code. */
    void exit() {
        try {
            exit.invokeExact(0);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Takes the state that later questions compare with. */
    void remember() {
        handlers = handlers();
        files = mappedFiles();
        foreignThreads = foreignThreads();
    }

    /** Returns the signals with a new handler: those that the JVM needs, or the others. Ignoring SIGPIPE is harmless. */
    List<String> takenSignals(boolean needed) {
        long[] now = handlers();
        List<String> taken = new ArrayList<>();
        for (int number = 1; number < now.length; number++) {
            String name = signalName(number);
            boolean harmless = needed ? name.equals("SIGPIPE") && now[number] == SIG_IGN : now[number] <= SIG_IGN;
            if (now[number] != handlers[number] && NEEDED.contains(name) == needed && !harmless) {
                taken.add(name);
            }
        }
        return taken;
    }

    List<Path> newFiles() {
        return mappedFiles().stream()
                .filter(file -> !files.contains(file))
                .map(Path::of)
                .filter(Files::isRegularFile)
                .toList();
    }

    /** Returns whether native threads have appeared, after a moment for those that are ending. */
    boolean hasNewThreads() throws InterruptedException {
        for (int attempt = 0; attempt < 50; attempt++) {
            if (foreignThreads() <= foreignThreads) {
                return false;
            }
            Thread.sleep(10);
        }
        return true;
    }

    private static int foreignThreads() {
        return requireNonNullElse(new File("/proc/self/task").list(), new String[0]).length
                - Thread.getAllStackTraces().size();
    }

    private long[] handlers() {
        long[] found = new long[SIGNALS.size()];
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment action = arena.allocate(SIGACTION_SIZE, 8);
            for (int number = 1; number < found.length; number++) {
                int status = (int) sigaction.invokeExact(number, MemorySegment.NULL, action);
                found[number] = status == 0 ? action.get(JAVA_LONG, 0) : 0;
            }
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
        return found;
    }

    /** Returns the paths of the files that this process has mapped as code. */
    static Set<String> mappedFiles() {
        Set<String> found = new TreeSet<>();
        for (MemoryMap.Mapping mapping : MemoryMap.all()) {
            if (mapping.executable() && mapping.name().startsWith("/")) {
                found.add(mapping.name());
            }
        }
        return found;
    }
}
