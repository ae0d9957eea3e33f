package org.backplane.module.deploy;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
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
 */
@Component(immediate = true)
public final class KernelDeployer implements ArtifactInstaller {
    private static final String NOTES = "deployed-1.properties";

    private final Modules modules;
    private final Path notes;
    /** Each module's name and file. */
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
            for (String name : files.stringPropertyNames()) {
                Path file = Path.of(files.getProperty(name));
                if (!loaded.contains(name) && Files.exists(file)) {
                    load(name, file);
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
        files.setProperty(name, file.getPath());
        save();
        load(name, file.toPath());
    }

    private void load(String name, Path file) {
        try {
            if (LibraryFile.isCutShort(file)) {
                Log.get().log(Level.WARNING, file + " is not a whole library: waiting for it to change");
                return;
            }
            modules.load(name, file);
            Log.get().log(Level.INFO, file + " is deployed as the module " + name);
        } catch (IOException | BackplaneException | IllegalArgumentException e) {
            Log.get().log(Level.WARNING, file + " cannot be deployed: " + e.getMessage());
        }
    }

    @Override
    public synchronized void uninstall(File file) throws IOException {
        String name = LibraryFile.moduleName(file.toPath()).orElseThrow();
        if (!files.remove(name, file.getPath())) {
            return; // A later file has taken the name.
        }
        save();
        try {
            modules.unload(name);
        } catch (BackplaneException | IllegalArgumentException _) {
            // It never loaded, or has ended with its backend.
        }
        Log.get().log(Level.INFO, file + " is withdrawn");
    }

    private void save() throws IOException {
        try (Writer out = Files.newBufferedWriter(notes)) {
            files.store(out, null);
        }
    }
}
