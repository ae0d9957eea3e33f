package org.backplane.deploy;

import java.io.File;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.felix.fileinstall.ArtifactInstaller;
import org.backplane.runtime.Log;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/**
 * Takes the configuration files before File Install's own installer does, and gives that a clean copy of each. It reads
 * one encoding only, and answers a stray backslash with a stack trace.
 *
 * <p>Several files can give one PID, in two folders or with two extensions. The one saved last holds, and the others
 * stand by.
 */
@Component(immediate = true, property = "service.ranking:Integer=1")
public final class ConfigurationDeployer implements ArtifactInstaller {
    private final BundleContext context;
    private final ArtifactInstaller installer;
    private final Set<File> files = new HashSet<>();

    @Activate
    public ConfigurationDeployer(
            BundleContext context,
            @Reference(target = "(objectClass=org.osgi.service.cm.ConfigurationListener)")
                    ArtifactInstaller installer) {
        this.context = context;
        this.installer = installer;
    }

    @Override
    public boolean canHandle(File file) {
        return installer.canHandle(file);
    }

    @Override
    public void install(File file) throws Exception {
        update(file);
    }

    @Override
    public synchronized void update(File file) throws Exception {
        files.add(file);
        List<File> twins = twinsOf(file);
        for (File other : twins.subList(1, twins.size())) {
            Log.get()
                    .log(
                            Level.WARNING,
                            "%s stands by, as %s is the configuration %s too: keep the settings in one of the two"
                                    .formatted(other, twins.getFirst(), pidOf(file)));
        }
        apply(twins.getFirst());
    }

    /** Returns the files with this one's PID, newest first. */
    private List<File> twinsOf(File file) {
        return files.stream()
                .filter(other -> pidOf(other).equals(pidOf(file)))
                .sorted(Comparator.comparingLong(File::lastModified).reversed().thenComparing(File::getPath))
                .toList();
    }

    private static String pidOf(File file) {
        return file.getName().substring(0, file.getName().lastIndexOf('.'));
    }

    private void apply(File file) throws Exception {
        try {
            Path copy = copyOf(file);
            Files.write(copy, ConfigurationText.read(file.toPath()));
            installer.update(copy.toFile());
        } catch (IOException | IllegalArgumentException e) {
            // The message of the file system's exceptions is only the path.
            String cause = e instanceof FileSystemException ? e.getClass().getSimpleName() : e.getMessage();
            Log.get()
                    .log(
                            Level.WARNING,
                            file + " cannot be read, so its earlier settings hold: " + cause
                                    + "\n  fix: correct the file, which must be readable lines of key = value");
        }
    }

    @Override
    public synchronized void uninstall(File file) throws Exception {
        files.remove(file);
        Path copy = copyOf(file);
        Optional<File> next = twinsOf(file).stream().filter(File::exists).findFirst();
        if (next.isPresent()) {
            apply(next.get());
        } else {
            installer.uninstall(copy.toFile());
        }
        Files.deleteIfExists(copy);
    }

    /** It has the file's name, which is the configuration's PID. */
    private Path copyOf(File file) throws IOException {
        String folder = "configurations-" + Integer.toHexString(file.getParent().hashCode());
        return Files.createDirectories(context.getDataFile(folder).toPath()).resolve(file.getName());
    }
}
