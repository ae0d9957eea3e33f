package org.backplane.engine.platform;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.search.InstallLocations;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLoader;

/** A host on which native backends do not run, such as macOS. Backends in Java work there. */
public final class PortableSystem implements OperatingSystem {
    /** The folder gets the permissions of its parent, and nothing that is kept in it is run. */
    @Override
    public Path privateFolder(Path root, String name) throws IOException {
        return Files.createDirectories(root.resolve(name)).toRealPath();
    }

    @Override
    public String userId() {
        return System.getProperty("user.name");
    }

    @Override
    public BooleanSupplier watchCurrentThread() {
        return Thread.currentThread()::isAlive;
    }

    @Override
    public InstallLocations installLocations(Library library, Settings settings) {
        throw Platform.unsupported();
    }

    @Override
    public Inspection inspect(Path file, NativeLoader loader, CacheFolder cache) {
        throw Platform.unsupported();
    }

    @Override
    public LibrarySymbols symbolsOf(Path file, String subject) {
        throw Platform.unsupported();
    }

    @Override
    public boolean isSharedRuntime(Path file) {
        throw Platform.unsupported();
    }

    @Override
    public boolean isLoadingAid(Path file) {
        throw Platform.unsupported();
    }

    @Override
    public String identityOf(Path file) {
        throw Platform.unsupported();
    }

    @Override
    public List<String> linkerVariables() {
        throw Platform.unsupported();
    }

    @Override
    public void setDefaultVariables(Map<String, String> variables) {
        throw Platform.unsupported();
    }

    @Override
    public Set<Path> mappedFiles() {
        throw Platform.unsupported();
    }

    @Override
    public ProcessMonitor monitorProcess() {
        throw Platform.unsupported();
    }

    @Override
    public Path asSeenByChild(Path workingFolder) {
        throw Platform.unsupported();
    }

    @Override
    public boolean hasEnvironmentEntry(ProcessHandle process, String entry) {
        throw Platform.unsupported();
    }

    @Override
    public ProcessExit explainExit(int status, String output) {
        throw Platform.unsupported();
    }
}
