package org.backplane.module.deploy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.deploy.folder.Deployer;
import org.backplane.deploy.folder.Installer;
import org.backplane.deploy.folder.PropertiesFile;
import org.backplane.deploy.folder.Refusal;
import org.backplane.deploy.folder.Snapshot;
import org.backplane.module.ModuleLoader;
import org.backplane.module.Modules;
import org.backplane.spi.Library;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * Loads, swaps and unloads a module for each library in a deploy folder. The launcher names its folder, and in Karaf
 * {@link FileInstallFolders} does.
 */
@Component(immediate = true, service = KernelDeployer.class)
public final class KernelDeployer implements Installer {
    /** Matches {@code add.so}, {@code libadd.so} and {@code libadd.so.1}, whose module is {@code add}. */
    private static final Pattern LIBRARY = Pattern.compile(
            "(?!\\.)(?:lib(?=[^.]))?(.+?)(?i:" + Pattern.quote(Library.nameHere(".so", ".dll")) + ")(?:\\.\\d+)*");

    /** What another file or a backend may cure. */
    private static final Set<Finding.Code> LACKS =
            Set.of(Finding.Code.BACKEND_MISSING, Finding.Code.MISSING_DEPENDENCY, Finding.Code.UNDEFINED_SYMBOL);

    /** What a swap is refused with when the new library does not suit the old one's callers. */
    private static final Set<Finding.Code> UNSUITABLE =
            Set.of(Finding.Code.MISSING_SYMBOL, Finding.Code.VERSION_MISMATCH);

    private final Modules modules;
    private final Deployer deployer;

    /** The digest and the file of each module. Modules outlast an update of this bundle, and so does its storage. */
    private final PropertiesFile journal;

    @Activate
    public KernelDeployer(BundleContext context, @Reference Modules modules) throws IOException {
        this.modules = modules;
        this.journal =
                new PropertiesFile(context.getDataFile("modules.properties").toPath());
        this.deployer = new Deployer(context, "kernels", this);
    }

    Deployer deployer() {
        return deployer;
    }

    @Reference(
            target = "(" + Deployer.KIND + "=kernels)",
            cardinality = ReferenceCardinality.MULTIPLE,
            policy = ReferencePolicy.DYNAMIC)
    void addLauncher(Consumer<Future<?>> launcher, Map<String, Object> properties) {
        deployer.watchFor(launcher, properties);
    }

    void removeLauncher(Consumer<Future<?>> launcher) {}

    /** Modules end with their backend, and a kernel may have been refused for the lack of any other, such as the runtime. */
    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addBackend(ServiceReference<BackendService> backend) {
        if ("modules".equals(backend.getProperty(BackendService.NAME))) {
            deployer.reinstall();
        } else {
            deployer.retry();
        }
    }

    void removeBackend(ServiceReference<BackendService> backend) {}

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addLoader(ServiceReference<ModuleLoader> loader) {
        deployer.retry();
    }

    void removeLoader(ServiceReference<ModuleLoader> loader) {}

    @Deactivate
    void stop() {
        deployer.close();
    }

    @Override
    public Optional<String> targetOf(Path file) {
        return moduleName(file);
    }

    static Optional<String> moduleName(Path file) {
        Matcher name = LIBRARY.matcher(String.valueOf(file.getFileName()));
        return name.matches() ? Optional.of(name.group(1)) : Optional.empty();
    }

    @Override
    public String describe(String name) {
        return "the module " + name;
    }

    @Override
    public void install(List<Request> requests) {
        requests.forEach(request -> request.completeWith(() -> load(request.target(), request.snapshot())));
    }

    private boolean load(String name, Snapshot snapshot) throws IOException, Refusal {
        String content = snapshot.digest() + " " + snapshot.file();
        Optional<String> source = sourceOf(name);
        if (journal.get(name).equals(Optional.of(content))
                && source.equals(Optional.of(snapshot.file().toString()))) {
            return false;
        }

        try {
            modules.load(name, snapshot.copy());
        } catch (BackendUnavailableException e) {
            Finding.Code code = e.findings().getFirst().code();
            if (code == Finding.Code.TRUNCATED || Files.size(snapshot.copy()) == 0) {
                throw new Refusal(
                        Finding.Code.TRUNCATED,
                        snapshot.file() + " is not a whole library: waiting for it to change",
                        "copy it in again, if its copy has failed",
                        Refusal.Retry.ON_RESTART);
            }
            throw Refusal.of(
                    snapshot.file(),
                    e.findings(),
                    LACKS.contains(code)
                            ? Refusal.Retry.ON_ANY_CHANGE
                            : source.isPresent() && UNSUITABLE.contains(code)
                                    ? Refusal.Retry.ON_PUBLICATION
                                    : Refusal.Retry.ON_RESTART);
        } catch (BackendRetiredException e) {
            Finding finding = new Finding(
                    Finding.Code.BACKEND_MISSING,
                    String.valueOf(e.getMessage()),
                    "nothing: it is loaded when that is back");
            throw Refusal.of(snapshot.file(), List.of(finding), Refusal.Retry.ON_ANY_CHANGE);
        }
        journal.put(name, content);
        return true;
    }

    private Optional<String> sourceOf(String name) {
        try {
            return Optional.of(modules.status(name).source());
        } catch (BackplaneException | IllegalArgumentException notLoaded) {
            return Optional.empty();
        }
    }

    @Override
    public void uninstall(String name) {
        // Not a module that a command or a bundle has put under this name since.
        if (sourceOf(name)
                .flatMap(source -> journal.get(name).filter(content -> content.endsWith(" " + source)))
                .isPresent()) {
            modules.unload(name);
        }
        journal.put(name, null);
    }
}
