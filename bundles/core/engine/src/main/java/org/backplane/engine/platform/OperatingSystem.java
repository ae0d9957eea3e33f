package org.backplane.engine.platform;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.backplane.api.BackendUnavailableException;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.cache.PrivateFolders;
import org.backplane.engine.search.InstallLocations;
import org.backplane.engine.settings.Settings;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLoader;

/**
 * All that the engine asks of the host. It is thread-safe, and has a public constructor that takes nothing, since the
 * probe's JVM makes one too.
 *
 * <p>Where native libraries cannot run, the methods about them throw {@link BackendUnavailableException} with
 * {@code UNSUPPORTED_OS}. Backends in Java need only the folders and {@link #watchCurrentThread}.
 */
public interface OperatingSystem extends PrivateFolders {
    InstallLocations installLocations(Library library, Settings settings);

    /** Reads a library and all that it depends on, and runs none of it. The loader tells what is loaded already. */
    Inspection inspect(Path file, NativeLoader loader, CacheFolder cache);

    /**
     * Reads the symbols of one file.
     *
     * @param subject what messages call the file
     */
    LibrarySymbols symbolsOf(Path file, String subject);

    /** Returns whether a file is one of the runtimes, such as C's, that all libraries in a process share. */
    boolean isSharedRuntime(Path file);

    /** Returns whether a file in a {@linkplain Inspection#loadOrder load order} was only made to help in loading the others. */
    boolean isLoadingAid(Path file);

    /** Returns what tells a file from any other, and from itself after a change. */
    String identityOf(Path file) throws IOException;

    /** Returns the names of the environment variables that change what the dynamic linker loads, or how that is judged. */
    List<String> linkerVariables();

    /** Sets those of the variables that are not set yet, for native code to see. */
    void setDefaultVariables(Map<String, String> variables);

    /** Returns the files that this process has mapped as code. */
    Set<Path> mappedFiles();

    /** Returns a test for whether the calling thread still exists for the system, which is longer than for Java. */
    BooleanSupplier watchCurrentThread();

    /** Starts to watch this process for what a library does to it. Only the probe's JVM may call this. */
    ProcessMonitor monitorProcess();

    /** Returns the path by which a child process names its working folder on a class path. */
    Path asSeenByChild(Path workingFolder);

    /** Returns whether a process was started with an entry of the form {@code NAME=value} in its environment. */
    boolean hasEnvironmentEntry(ProcessHandle process, String entry);

    /** Tells how a child JVM ended before its time, from its status and the end of its output. */
    ProcessExit explainExit(int status, String output);
}
