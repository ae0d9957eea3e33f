package org.backplane.windows;

import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.backplane.runtime.Win32.C_RUNTIME;
import static org.backplane.runtime.Win32.KERNEL32;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.LibrarySymbols;
import org.backplane.engine.platform.LoadedFile;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.platform.ProcessExit;
import org.backplane.engine.platform.ProcessMonitor;
import org.backplane.engine.search.InstallLocations;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.Win32;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLoader;
import org.backplane.windows.pe.DllInspector;
import org.backplane.windows.pe.DllSearchPath;
import org.backplane.windows.pe.DllSymbols;

/** Windows 10 or newer on x86-64. */
public final class Windows implements OperatingSystem {
    private static final Pattern FATAL_EXCEPTION = Pattern.compile("(?m)^#\\s+(EXCEPTION_[A-Z_]+) \\(0x");

    // ntstatus.h
    private static final int STATUS_CONTROL_C_EXIT = 0xC000013A;
    private static final Map<Integer, String> STATUSES = Map.of(
            0xC0000005, "an access violation",
            0xC000001D, "an illegal instruction",
            0xC00000FD, "a stack overflow",
            0xC0000374, "a corrupted heap",
            0xC0000409, "abort or a failed check of its own",
            0xE06D7363, "an uncaught C++ exception");

    // winnt.h and winerror.h
    private static final int SYNCHRONIZE = 0x100000;
    private static final int WAIT_TIMEOUT = 258;

    @Override
    public Path privateFolder(Path root, String name) throws IOException {
        return AclFolders.privateFolder(root, name);
    }

    @Override
    public String userId() throws IOException {
        return AclFolders.user();
    }

    @Override
    public InstallLocations installLocations(Library library, Settings settings) {
        return new WindowsInstallLocations(library, settings.environment(), systemFolder());
    }

    private static Path systemFolder() {
        return Path.of(System.getenv().getOrDefault("SystemRoot", "C:\\Windows"), "System32");
    }

    private static DllSearchPath searchPath() {
        return new DllSearchPath(
                Path.of(System.getProperty("java.home"), "bin"),
                systemFolder(),
                WindowsInstallLocations.foldersIn(System.getenv("PATH")));
    }

    @Override
    public Inspection inspect(Path file, NativeLoader loader, CacheFolder cache) {
        return DllInspector.inspect(file, searchPath(), name -> LoadedFile.under(name, loader));
    }

    @Override
    public LibrarySymbols symbolsOf(Path file, String subject) {
        return DllSymbols.read(file, subject);
    }

    @Override
    public boolean isSharedRuntime(Path file) {
        return searchPath().isShared(file);
    }

    @Override
    public boolean isLoadingAid(Path file) {
        return false;
    }

    @Override
    public String identityOf(Path file) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
        return attributes.size() + " " + attributes.lastModifiedTime() + " " + attributes.creationTime();
    }

    @Override
    public List<String> linkerVariables() {
        return List.of("PATH");
    }

    /** The C runtime has a copy of the environment, and sets both. It takes an empty value as a removal. */
    @Override
    public void setDefaultVariables(Map<String, String> variables) {
        variables.forEach((name, value) -> {
            if (!KERNEL32.call("GetEnvironmentVariableW", name, 0, 0).isTrue()) {
                C_RUNTIME.call("_wputenv_s", name, value);
                KERNEL32.call("SetEnvironmentVariableW", name, value);
            }
        });
    }

    @Override
    public Set<Path> mappedFiles() {
        return WindowsProcessMonitor.mappedFiles();
    }

    /** The handle keeps the thread's id from being reused, and is closed once the test is unreachable. */
    @Override
    @SuppressWarnings("restricted")
    public BooleanSupplier watchCurrentThread() {
        try {
            int id = KERNEL32.call("GetCurrentThreadId").number();
            MemorySegment thread = MemorySegment.ofAddress(
                            KERNEL32.call("OpenThread", SYNCHRONIZE, 0, id).pointer())
                    .reinterpret(Arena.ofAuto(), handle -> KERNEL32.call("CloseHandle", handle));
            return () -> KERNEL32.call("WaitForSingleObject", thread, 0).number() == WAIT_TIMEOUT;
        } catch (IllegalCallerException nativeAccessDenied) {
            return () -> false; // Then no library can be loaded, so none is waiting to be unloaded.
        }
    }

    @Override
    public ProcessMonitor monitorProcess() {
        return new WindowsProcessMonitor();
    }

    @Override
    public Path asSeenByChild(Path workingFolder) {
        return Path.of(asArgument(workingFolder.toString()));
    }

    /** {@code java.exe} and NVRTC read their arguments in the system's code page, so only a short name is safe. */
    @Override
    public String asArgument(String folder) {
        if (StandardCharsets.US_ASCII.newEncoder().canEncode(folder) && !folder.contains(";")) {
            return folder;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(JAVA_CHAR, Win32.LONGEST_PATH);
            return KERNEL32.call("GetShortPathNameW", folder, name, Win32.LONGEST_PATH)
                            .isTrue()
                    ? name.getString(0, UTF_16LE)
                    : folder;
        }
    }

    /** Nothing needs to be found this way: what the probe's JVM starts is in its job, and ends with it. */
    @Override
    public boolean hasEnvironmentEntry(ProcessHandle process, String entry) {
        return false;
    }

    @Override
    public ProcessExit explainExit(int status, String output) {
        // The JVM catches a fault, names it in its report, and then exits.
        Matcher caught = FATAL_EXCEPTION.matcher(output);
        String description;
        if (caught.find()) {
            description = "was ended by " + caught.group(1);
        } else if (status < 0) {
            description = "was ended by %s (0x%X)".formatted(STATUSES.getOrDefault(status, "an exception"), status);
        } else {
            description = "exited early with status " + status;
        }
        // The Task Manager and taskkill end a process with the status 1.
        return new ProcessExit(description, status == 1 || status == STATUS_CONTROL_C_EXIT);
    }
}
