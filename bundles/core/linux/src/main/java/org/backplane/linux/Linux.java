package org.backplane.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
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
import org.backplane.linux.elf.ElfInspector;
import org.backplane.linux.elf.SymbolTable;
import org.backplane.linux.elf.SystemLibraries;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLoader;

/** Linux with glibc. */
public final class Linux implements OperatingSystem {
    private static final Pattern FATAL_SIGNAL = Pattern.compile("(?m)^#\\s+(SIG[A-Z]+) \\(0x");

    /** The exit status of a process that a signal has ended is this plus the signal's number. */
    private static final int SIGNALLED = 128;

    /** SIGHUP, SIGINT, SIGKILL and SIGTERM. */
    private static final Set<Integer> FROM_OUTSIDE = Set.of(1, 2, 9, 15);

    @Override
    public Path privateFolder(Path root, String name) throws IOException {
        return PosixFolders.privateFolder(root, name);
    }

    @Override
    public String userId() throws IOException {
        return Integer.toString(PosixFolders.user());
    }

    @Override
    public InstallLocations installLocations(Library library, Settings settings) {
        return new LinuxInstallLocations(library, settings.environment(), Platform.require(), systemLibraries());
    }

    @Override
    public Inspection inspect(Path file, NativeLoader loader, CacheFolder cache) {
        Function<String, Optional<LoadedFile>> loaded = soname -> LoadedFile.under(soname, loader);
        return new ElfInspection(
                ElfInspector.inspect(file, Platform.require(), systemLibraries(), loaded), loaded, cache);
    }

    private static SystemLibraries systemLibraries() {
        return new SystemLibraries(System.getenv("LD_LIBRARY_PATH"), Path.of("/etc/ld.so.cache"), Platform.require());
    }

    @Override
    public LibrarySymbols symbolsOf(Path file, String subject) {
        return SymbolTable.read(file, subject);
    }

    @Override
    public boolean isSharedRuntime(Path file) {
        return ElfInspector.isSharedRuntime(String.valueOf(file.getFileName()));
    }

    @Override
    public boolean isLoadingAid(Path file) {
        return file.endsWith(AliasLibraries.FILE);
    }

    @Override
    public String identityOf(Path file) throws IOException {
        Map<String, Object> attributes = Files.readAttributes(file, "unix:ino,size,ctime");
        FileTime changed = (FileTime) requireNonNull(attributes.get("ctime"));
        return attributes.get("ino") + " " + attributes.get("size") + " " + changed.to(TimeUnit.NANOSECONDS);
    }

    @Override
    public List<String> linkerVariables() {
        return List.of("LD_PRELOAD", "LD_LIBRARY_PATH", ChainedHandlers.BY_LAUNCHER);
    }

    @Override
    public void setDefaultVariables(Map<String, String> variables) {
        NativeEnvironment.setDefaults(variables);
    }

    @Override
    public Set<Path> mappedFiles() {
        return LinuxProcessMonitor.mappedFiles();
    }

    @Override
    public BooleanSupplier watchCurrentThread() {
        try {
            Path task = Path.of("/proc/thread-self").toRealPath();
            return () -> Files.exists(task);
        } catch (IOException notMounted) {
            return () -> false; // Then no library can be loaded, so none is waiting to be unmapped.
        }
    }

    @Override
    public ProcessMonitor monitorProcess() {
        return new LinuxProcessMonitor();
    }

    /** This name works whatever characters the folder's own path has, such as the class path's separator. */
    @Override
    public Path asSeenByChild(Path workingFolder) {
        return Path.of("/proc/self/cwd");
    }

    @Override
    public boolean hasEnvironmentEntry(ProcessHandle process, String entry) {
        try (InputStream in = new FileInputStream("/proc/" + process.pid() + "/environ")) {
            return new String(in.readAllBytes(), ISO_8859_1).contains(entry);
        } catch (IOException anotherUsersOrGone) {
            return false;
        }
    }

    @Override
    public ProcessExit explainExit(int status, String output) {
        int signal = status - SIGNALLED;
        // The JVM catches a fault, names it in its report, and then aborts.
        Matcher caught = FATAL_SIGNAL.matcher(output);
        String description;
        if (caught.find()) {
            description = "was ended by " + caught.group(1);
        } else if (signal > 0 && signal <= 64) {
            description = "was ended by " + LinuxProcessMonitor.signalName(signal);
        } else {
            description = "exited early with status " + status;
        }
        return new ProcessExit(description, FROM_OUTSIDE.contains(signal));
    }
}
