package org.backplane.module.deploy;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import org.apache.felix.fileinstall.ArtifactInstaller;
import org.backplane.deploy.folder.Deployer;
import org.backplane.deploy.folder.PropertiesFile;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/**
 * Has the kernel deployer watch each folder in which Felix File Install finds a library, such as Karaf's {@code deploy}.
 * File Install only leads the way there, since it tells files apart by size and time, and handles one at a time.
 */
@Component(immediate = true)
public final class FileInstallFolders implements ArtifactInstaller {
    private final Deployer deployer;

    /** A file of each folder, as the key. File Install does not report a file again after an update of this bundle. */
    private final PropertiesFile known;

    @Activate
    public FileInstallFolders(BundleContext context, @Reference KernelDeployer kernels) {
        this.deployer = kernels.deployer();
        this.known =
                new PropertiesFile(context.getDataFile("deployed-2.properties").toPath());
        if (!folders().isEmpty()) {
            var _ = deployer.watch(folders());
        }
    }

    private List<Path> folders() {
        return known.keys().stream()
                .map(file -> Path.of(file).toAbsolutePath().resolveSibling(""))
                .distinct()
                .toList();
    }

    @Override
    public boolean canHandle(File file) {
        return KernelDeployer.moduleName(file.toPath()).isPresent();
    }

    @Override
    public synchronized void install(File file) {
        if (!folders().contains(file.toPath().toAbsolutePath().resolveSibling(""))) {
            known.put(file.getPath(), "");
            var _ = deployer.watch(folders());
        }
    }

    @Override
    public void update(File file) {
        install(file);
    }

    @Override
    public void uninstall(File file) {
        // The deployer sees that itself.
    }
}
