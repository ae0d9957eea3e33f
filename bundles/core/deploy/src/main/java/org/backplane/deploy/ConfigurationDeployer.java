package org.backplane.deploy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.felix.fileinstall.ArtifactInstaller;
import org.backplane.api.Finding;
import org.backplane.deploy.folder.Deployer;
import org.backplane.deploy.folder.Installer;
import org.backplane.deploy.folder.Refusal;
import org.backplane.deploy.folder.Snapshot;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * Deploys configuration files. File Install's own installer parses them and talks to Configuration Admin, and gets a
 * clean copy of each: it reads one encoding only, and answers a stray backslash with a stack trace.
 */
@Component(service = {})
public final class ConfigurationDeployer implements Installer {
    private static final Pattern NAME = Pattern.compile("(.+)\\.(cfg|config)");

    private final Path cleanCopies;
    private final ArtifactInstaller parser;
    private final Deployer deployer;

    @Activate
    public ConfigurationDeployer(
            BundleContext context,
            @Reference(target = "(objectClass=org.osgi.service.cm.ConfigurationListener)") ArtifactInstaller parser)
            throws IOException {
        this.cleanCopies =
                Files.createDirectories(context.getDataFile("configurations").toPath());
        this.parser = parser;
        this.deployer = new Deployer(context, "configurations", this);
    }

    @Reference(
            target = "(" + Deployer.KIND + "=configurations)",
            cardinality = ReferenceCardinality.MULTIPLE,
            policy = ReferencePolicy.DYNAMIC)
    void addLauncher(Consumer<Future<?>> launcher, Map<String, Object> properties) {
        deployer.watchFor(launcher, properties);
    }

    void removeLauncher(Consumer<Future<?>> launcher) {}

    @Deactivate
    void stop() {
        deployer.close();
    }

    /** A file's name without its extension is the configuration's PID. */
    @Override
    public Optional<String> targetOf(Path file) {
        return Optional.of(NAME.matcher(String.valueOf(file.getFileName())))
                .filter(Matcher::matches)
                .map(name -> name.group(1));
    }

    @Override
    public String describe(String pid) {
        return "the configuration " + pid;
    }

    @Override
    public void install(List<Request> requests) {
        requests.forEach(request -> request.completeWith(() -> apply(request.snapshot())));
    }

    private boolean apply(Snapshot snapshot) throws Exception {
        try {
            Path copy = cleanCopies.resolve(snapshot.file().getFileName());
            byte[] text = ConfigurationText.read(snapshot);
            boolean changed = !Files.exists(copy) || !Arrays.equals(Files.readAllBytes(copy), text);
            // The parser itself leaves a configuration alone whose values are the same.
            parser.update(Files.write(copy, text).toFile());
            return changed;
        } catch (IOException | IllegalArgumentException e) {
            throw new Refusal(
                    Finding.Code.BAD_SETTING,
                    snapshot.file() + " cannot be read, so its earlier settings hold: " + e.getMessage(),
                    "correct the file, which must be readable lines of key = value",
                    Refusal.Retry.ON_RESTART);
        }
    }

    @Override
    public void uninstall(String pid) throws Exception {
        for (String extension : List.of(".cfg", ".config")) {
            Path copy = cleanCopies.resolve(pid + extension);
            if (Files.exists(copy)) {
                parser.uninstall(copy.toFile());
                Files.delete(copy);
            }
        }
    }
}
