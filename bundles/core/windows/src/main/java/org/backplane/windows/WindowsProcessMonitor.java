package org.backplane.windows;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.backplane.runtime.Win32.KERNEL32;
import static org.backplane.runtime.Win32.NTDLL;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.backplane.api.Finding;
import org.backplane.engine.platform.ProcessMonitor;
import org.backplane.runtime.Win32;
import org.jspecify.annotations.Nullable;

/** Watches a process's exception filter, threads and modules, and ties the processes that it starts to its own life. */
final class WindowsProcessMonitor implements ProcessMonitor {
    // winbase.h: SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX and SEM_NOOPENFILEERRORBOX
    private static final int NO_DIALOGS = 0x1 | 0x2 | 0x8000;

    // winnt.h: JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    private static final int EXTENDED_LIMITS = 9;
    private static final int EXTENDED_LIMITS_SIZE = 144;
    private static final int LIMIT_FLAGS_FIELD = 16;
    private static final int KILL_ON_JOB_CLOSE = 0x2000;

    // tlhelp32.h: THREADENTRY32
    private static final int SNAP_THREADS = 4;
    private static final int THREAD_ENTRY_SIZE = 28;
    private static final int THREAD_ID_FIELD = 8;
    private static final int OWNER_FIELD = 12;

    // winnt.h and winternl.h
    private static final int THREAD_QUERY_INFORMATION = 0x40;
    private static final int START_ADDRESS = 9;

    private static final int MOST_MODULES = 1 << 14;

    /** Never set, and not final, so that reading its length is a real access. A first call would be checked instead. */
    private static int @Nullable [] nothing;

    private final long process = KERNEL32.call("GetCurrentProcess").pointer();
    private long filter;
    private Set<Path> files = Set.of();

    /** This process has the only handle of the job, so whatever the library starts ends with it. */
    WindowsProcessMonitor() {
        KERNEL32.call("SetErrorMode", NO_DIALOGS);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(EXTENDED_LIMITS_SIZE, Long.BYTES);
            limits.set(JAVA_INT, LIMIT_FLAGS_FIELD, KILL_ON_JOB_CLOSE);
            long job = KERNEL32.call("CreateJobObjectW", 0, 0).pointer();
            KERNEL32.call("SetInformationJobObject", job, EXTENDED_LIMITS, limits, EXTENDED_LIMITS_SIZE);
            KERNEL32.call("AssignProcessToJobObject", job, process);
        }
    }

    @Override
    public void exit() {
        KERNEL32.call("TerminateProcess", process, 0);
    }

    @Override
    public void remember() {
        filter = filter();
        files = mappedFiles();
    }

    /**
     * Windows does not list its vectored handlers. So this makes the JVM take an access violation, as each null check can,
     * and a handler that treats it as a crash ends the probe here.
     */
    @Override
    @SuppressWarnings({"NullAway", "CatchingUnchecked"})
    public Optional<Finding> takenHandlers(Path library) {
        try {
            var _ = nothing.length;
        } catch (NullPointerException expected) {
            // The JVM has handled it.
        }
        return Optional.empty();
    }

    @Override
    public List<String> newHandlers() {
        return filter() == filter ? List.of() : List.of("unhandled exceptions");
    }

    /** The filter can be read only by replacing it. */
    private static long filter() {
        long present = KERNEL32.call("SetUnhandledExceptionFilter", 0).pointer();
        KERNEL32.call("SetUnhandledExceptionFilter", present);
        return present;
    }

    @Override
    public List<Path> newFiles() {
        return mappedFiles().stream()
                .filter(file -> !files.contains(file))
                .sorted()
                .toList();
    }

    static Set<Path> mappedFiles() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment modules = arena.allocate(JAVA_LONG, MOST_MODULES);
            long process = KERNEL32.call("GetCurrentProcess").pointer();
            KERNEL32.call("K32EnumProcessModules", process, modules, modules.byteSize(), arena.allocate(JAVA_INT));
            return modules.elements(JAVA_LONG)
                    .map(module -> module.get(JAVA_LONG, 0))
                    .takeWhile(module -> module != 0)
                    .flatMap(module -> Win32.fileOf(module).stream())
                    .collect(Collectors.toSet());
        }
    }

    @Override
    public int foreignThreads() {
        long own = ProcessHandle.current().pid();
        long snapshot =
                KERNEL32.call("CreateToolhelp32Snapshot", SNAP_THREADS, 0).pointer();
        int count = 0;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = arena.allocate(THREAD_ENTRY_SIZE, Integer.BYTES);
            entry.set(JAVA_INT, 0, THREAD_ENTRY_SIZE);
            for (String next = "Thread32First";
                    KERNEL32.call(next, snapshot, entry).isTrue();
                    next = "Thread32Next") {
                if (entry.get(JAVA_INT, OWNER_FIELD) == own && !isSystemWorker(entry.get(JAVA_INT, THREAD_ID_FIELD))) {
                    count++;
                }
            }
        } finally {
            KERNEL32.call("CloseHandle", snapshot);
        }
        return count - Thread.getAllStackTraces().size();
    }

    /** Windows loads DLLs on a pool of its own, whose threads linger afterwards. */
    private static boolean isSystemWorker(int id) {
        long thread =
                KERNEL32.call("OpenThread", THREAD_QUERY_INFORMATION, 0, id).pointer();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment start = arena.allocate(JAVA_LONG);
            NTDLL.call("NtQueryInformationThread", thread, START_ADDRESS, start, Long.BYTES, 0);
            return Win32.moduleAt(start.get(JAVA_LONG, 0))
                    == KERNEL32.call("GetModuleHandleW", "ntdll.dll").pointer();
        } finally {
            KERNEL32.call("CloseHandle", thread);
        }
    }
}
