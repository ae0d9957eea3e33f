package org.backplane.module.deploy;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.apache.felix.fileinstall.ArtifactInstaller;
import org.backplane.api.BackendService;
import org.backplane.api.BackplaneException;
import org.backplane.module.ModuleStatus;
import org.backplane.module.Modules;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * Loads, swaps and unloads a module for each library that File Install finds.
 *
 * <p>File Install reports a file once, and modules end with their backend. So the files are noted in the bundle's
 * storage, and loaded again whenever the backend comes back, also after a refresh of this bundle.
 *
 * <p>Several files can give one name, as {@code libadd.so.1} and {@code libadd.so.2} do. The one modified last serves,
 * which a restart finds again, and the others stand by.
 */
@Component(immediate = true)
public final class KernelDeployer implements ArtifactInstaller {
    private static final String NOTES = "deployed-2.properties";

    private final Modules modules;
    private final Path notes;
    /** Each file, and the name of its module. */
    private final Properties files = new Properties();

    @Activate
    public KernelDeployer(BundleContext context, @Reference Modules modules) throws IOException {
        this.modules = modules;
        this.notes = context.getDataFile(NOTES).toPath();
        if (Files.exists(notes)) {
            try (Reader in = Files.newBufferedReader(notes)) {
                files.load(in);
            }
        }
    }

    /** The second is the runtime library, which a kernel may have been refused for the lack of. */
    @Reference(
            target = "(|(" + BackendService.NAME + "=modules)(" + BackendService.NAME + "=tvm-ffi))",
            cardinality = ReferenceCardinality.MULTIPLE,
            policy = ReferencePolicy.DYNAMIC)
    void addBackend(BackendService backend) {
        if (!files.isEmpty()) {
            // Not on the resolver's thread, since each load may run a probe.
            DaemonThreads.start("deploy kernels", this::restore);
        }
    }

    void removeBackend(BackendService backend) {}

    private synchronized void restore() {
        try {
            List<String> loaded =
                    modules.list().stream().map(ModuleStatus::name).toList();
            for (Object name : Set.copyOf(files.values())) {
                if (!loaded.contains(name.toString())) {
                    loadNewest(name.toString());
                }
            }
        } catch (BackplaneException _) {
            // The backend has left again, and this runs once more when it is back.
        }
    }

    @Override
    public boolean canHandle(File file) {
        return LibraryFile.moduleName(file.toPath()).isPresent();
    }

    @Override
    public void install(File file) throws IOException {
        update(file);
    }

    @Override
    public synchronized void update(File file) throws IOException {
        String name = LibraryFile.moduleName(file.toPath()).orElseThrow();
        files.setProperty(file.getPath(), name);
        save();
        if (file.toPath().equals(serving(name).orElse(null))) {
            load(name, file.toPath());
        }
        loadNewest(name);
        serving(name).ifPresent(chosen -> filesOf(name).forEach(other -> reportIfPassedOver(name, other, chosen)));
    }

    /** Asks the module, which outlasts an update of this bundle. */
    private Optional<Path> serving(String name) {
        try {
            return Optional.of(modules.status(name).source())
                    .filter(files::containsKey)
                    .map(Path::of);
        } catch (BackplaneException | IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    /** Returns the files that give this name, newest first. */
    private List<Path> filesOf(String name) {
        return files.stringPropertyNames().stream()
                .filter(file -> name.equals(files.getProperty(file)))
                .map(File::new)
                .filter(File::exists)
                .sorted(Comparator.comparingLong(File::lastModified).reversed().thenComparing(File::getPath))
                .map(File::toPath)
                .toList();
    }

    /** Has the newest file that can load serve, and returns whether there is one. */
    private boolean loadNewest(String name) {
        Path current = serving(name).orElse(null);
        return filesOf(name).stream().anyMatch(file -> file.equals(current) || load(name, file));
    }

    private boolean load(String name, Path file) {
        try {
            if (LibraryFile.isCutShort(file)) {
                Log.get().log(Level.WARNING, file + " is not a whole library: waiting for it to change");
                return false;
            }
            modules.load(name, file);
            Log.get().log(Level.INFO, file + " is deployed as the module " + name);
            return true;
        } catch (IOException | BackplaneException | IllegalArgumentException e) {
            Log.get().log(Level.WARNING, file + " cannot be deployed: " + e.getMessage());
            return false;
        }
    }

    /** A link to the file that serves, as {@code libadd.so} to {@code libadd.so.1}, is no news. */
    private static void reportIfPassedOver(String name, Path file, Path chosen) {
        try {
            if (!Files.isSameFile(file, chosen)) {
                Log.get()
                        .log(
                                Level.WARNING,
                                "%s stands by, as %s is the module %s too: delete or rename one of the two"
                                        .formatted(file, chosen, name));
            }
        } catch (IOException _) {
            // One has been deleted, which File Install reports next.
        }
    }

    @Override
    public synchronized void uninstall(File file) throws IOException {
        String name = LibraryFile.moduleName(file.toPath()).orElseThrow();
        files.remove(file.getPath());
        save();
        if (!loadNewest(name)) {
            try {
                modules.unload(name);
            } catch (BackplaneException | IllegalArgumentException _) {
                // It never loaded, or has ended with its backend.
            }
        }
        Log.get().log(Level.INFO, file + " is withdrawn");
    }

    private void save() throws IOException {
        try (Writer out = Files.newBufferedWriter(notes)) {
            files.store(out, null);
        }
    }
}
