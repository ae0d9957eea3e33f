package org.backplane.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.engine.platform.ProcessMonitor;
import org.backplane.linux.elf.SystemLibraries;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.MemoryMap;

/** Watches a process's signal handlers, threads and memory map, and keeps it from dumping core. */
final class LinuxProcessMonitor implements ProcessMonitor {
    /** By number. Both platforms have the same ones. */
    private static final List<String> SIGNALS = List.of(
            "0", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE",
            "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM",
            "PROF", "WINCH", "IO", "PWR", "SYS");
    /** HotSpot takes these in normal running: for null checks, safepoints, division, sampling and closed sockets. */
    private static final Set<String> NEEDED = Set.of("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGUSR2", "SIGPIPE");

    private static final Set<String> FAULTS = Set.of("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL");

    private static final int RLIMIT_CORE = 4;

    private final MethodHandle sigaction = function("sigaction", SignalAction.DESCRIPTOR);
    private final MethodHandle exit = function("_exit", FunctionDescriptor.ofVoid(JAVA_INT));
    private List<SignalAction> actions = List.of();
    private List<String> chained = List.of();
    private Set<Path> files = Set.of();

    static String signalName(int number) {
        return number < SIGNALS.size() ? "SIG" + SIGNALS.get(number) : "signal " + number;
    }

    @SuppressWarnings("restricted")
    private static MethodHandle function(String name, FunctionDescriptor descriptor) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().find(name).orElseThrow(), descriptor);
    }

    LinuxProcessMonitor() {
        try (Arena arena = Arena.ofConfined()) {
            int _ = (int) function("setrlimit", FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS))
                    .invokeExact(RLIMIT_CORE, arena.allocate(16, 8));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    @Override
    public void exit() {
        try {
            exit.invokeExact(0);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    @Override
    public void remember() {
        actions = actions();
        chained = refusedChains();
        files = mappedFiles();
    }

    @Override
    public Optional<Finding> takenHandlers(Path library) {
        List<String> behind =
                refusedChains().stream().filter(name -> !chained.contains(name)).toList();
        return finding(library + " replaces the JVM's handler of ", takenSignals(true), "would crash it later")
                .or(() -> finding(
                        library + " sets a handler without SA_SIGINFO for ",
                        behind,
                        "would hide every crash of the JVM"));
    }

    private static Optional<Finding> finding(String deed, List<String> signals, String harm) {
        return signals.isEmpty()
                ? Optional.empty()
                : Optional.of(new Finding(
                        Finding.Code.TAKES_SIGNALS,
                        deed + String.join(" and ", signals) + ", which " + harm,
                        "turn the library's crash handler off, or start with LD_PRELOAD="
                                + System.getProperty("java.home") + "/lib/libjsig.so"));
    }

    private static List<String> refusedChains() {
        IntStream faults = IntStream.range(1, SIGNALS.size()).filter(number -> FAULTS.contains(signalName(number)));
        return ChainedHandlers.refused(faults).stream()
                .map(LinuxProcessMonitor::signalName)
                .toList();
    }

    @Override
    public List<String> newHandlers() {
        return Stream.concat(takenSignals(true).stream(), takenSignals(false).stream())
                .toList();
    }

    /** Returns the signals with a new handler: those that the JVM needs, or the others. Ignoring SIGPIPE is harmless. */
    private List<String> takenSignals(boolean needed) {
        List<SignalAction> now = actions();
        List<String> taken = new ArrayList<>();
        for (int number = 1; number < now.size(); number++) {
            String name = signalName(number);
            SignalAction action = now.get(number);
            boolean harmless = needed ? name.equals("SIGPIPE") && action.ignores() : !action.callsHandler();
            if (action.handler() != actions.get(number).handler() && NEEDED.contains(name) == needed && !harmless) {
                taken.add(name);
            }
        }
        return taken;
    }

    @Override
    public List<Path> newFiles() {
        return mappedFiles().stream()
                .filter(file -> !files.contains(file))
                .filter(Files::isRegularFile)
                .toList();
    }

    @Override
    public int foreignThreads() {
        return requireNonNullElse(new File("/proc/self/task").list(), new String[0]).length
                - Thread.getAllStackTraces().size();
    }

    private List<SignalAction> actions() {
        return IntStream.range(0, SIGNALS.size())
                .mapToObj(number -> SignalAction.of(number, sigaction))
                .toList();
    }

    static Set<Path> mappedFiles() {
        return new TreeSet<>(SystemLibraries.absolute(
                MemoryMap.all().stream().filter(MemoryMap.Mapping::executable).map(MemoryMap.Mapping::name)));
    }
}
