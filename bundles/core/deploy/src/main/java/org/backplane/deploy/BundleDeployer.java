package org.backplane.deploy;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.deploy.folder.Deployer;
import org.backplane.deploy.folder.Installer;
import org.backplane.deploy.folder.PropertiesFile;
import org.backplane.deploy.folder.Refusal;
import org.backplane.deploy.folder.Snapshot;
import org.backplane.runtime.Threads;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.BundleException;
import org.osgi.framework.BundleListener;
import org.osgi.framework.Constants;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * Installs, updates and uninstalls the jars of the {@code deploy} folder. A jar is rehearsed in a {@link TrialFramework}
 * first, and put into service by a {@link BundleUpdate}.
 */
@Component(service = {})
public final class BundleDeployer implements Installer {
    /** How long an update may take before it is reported, as when an activator never returns. */
    private static final Duration OVERDUE = Duration.ofMinutes(1);

    /** What a file has put into a bundle. */
    private record Installed(String target, long bundleId, Path copy, String digest, Path file) {
        String text() {
            return bundleId + "\n" + digest + "\n" + copy + "\n" + file;
        }

        static Installed parse(String target, String text) {
            String[] lines = text.split("\n", 4);
            return new Installed(target, Long.parseLong(lines[0]), Path.of(lines[2]), lines[1], Path.of(lines[3]));
        }
    }

    private final BundleContext system;
    private final TrialFramework trial;
    private final Deployer deployer;

    /** In the bundle's storage, which lasts as long as the framework's bundles do, also through an update of this one. */
    private final PropertiesFile journal;

    /** The bundles that are being changed. Another change of one waits for that. */
    private final Set<Bundle> busy = ConcurrentHashMap.newKeySet();

    private final BundleContext context;
    private final BundleListener listener;

    @Activate
    public BundleDeployer(BundleContext context) throws IOException {
        this.context = context;
        this.system = context.getBundle(Constants.SYSTEM_BUNDLE_ID).getBundleContext();
        this.trial = new TrialFramework(system, context.getDataFile("trial").toPath());
        this.journal =
                new PropertiesFile(context.getDataFile("bundles.properties").toPath());
        this.deployer = new Deployer(context, "bundles", this);
        // A bundle from the shell may be what a jar waits for.
        this.listener = event -> {
            if (event.getType() == BundleEvent.INSTALLED) {
                deployer.retry();
            }
        };
        context.addBundleListener(listener);
    }

    @Reference(
            target = "(" + Deployer.KIND + "=bundles)",
            cardinality = ReferenceCardinality.MULTIPLE,
            policy = ReferencePolicy.DYNAMIC)
    void addLauncher(Consumer<Future<?>> launcher, Map<String, Object> properties) {
        deployer.watchFor(launcher, properties);
    }

    void removeLauncher(Consumer<Future<?>> launcher) {}

    @Deactivate
    void stop() {
        context.removeBundleListener(listener);
        deployer.close();
    }

    @Override
    public Optional<String> targetOf(Path file) {
        return Optional.of(String.valueOf(file.getFileName()))
                .filter(name -> name.toLowerCase(Locale.ROOT).endsWith(".jar"));
    }

    @Override
    public String describe(String target) {
        return installed(target)
                .flatMap(this::bundleOf)
                .map(bundle -> "the bundle " + bundle.getSymbolicName())
                .orElse("a bundle");
    }

    @Override
    public void install(List<Request> requests) {
        Threads.start("deploy bundles", () -> {
            try {
                prepare(requests).forEach(this::begin);
            } catch (Throwable e) {
                requests.forEach(request -> request.outcome().completeExceptionally(e));
            }
        });
    }

    /** Installs the new bundles that would resolve, and returns all changes in groups that depend on one another. */
    private synchronized List<Map<Bundle, BundleChange>> prepare(List<Request> requests)
            throws BundleException, IOException, InterruptedException {
        List<BundleChange> changes = new ArrayList<>();
        for (Request request : requests) {
            try {
                plan(request, changes)
                        .ifPresentOrElse(changes::add, () -> request.outcome().complete(false));
            } catch (Refusal refusal) {
                request.outcome().completeExceptionally(refusal);
            }
        }
        FrameworkWiring wiring = system.getBundle().adapt(FrameworkWiring.class);
        List<Map<Bundle, BundleChange>> groups = new ArrayList<>();
        for (BundleChange change : trial.accept(changes)) {
            Bundle bundle = change.replaced().isPresent() ? change.replaced().get() : installNew(change);
            busy.add(bundle);
            Map<Bundle, BundleChange> group = new LinkedHashMap<>();
            Collection<Bundle> closure = wiring.getDependencyClosure(List.of(bundle));
            for (Iterator<Map<Bundle, BundleChange>> each = groups.iterator(); each.hasNext(); ) {
                Map<Bundle, BundleChange> other = each.next();
                if (!Collections.disjoint(closure, wiring.getDependencyClosure(other.keySet()))
                        || exportsAnew(change)
                        || other.values().stream().anyMatch(BundleDeployer::exportsAnew)) {
                    group.putAll(other);
                    each.remove();
                }
            }
            group.put(bundle, change);
            groups.add(group);
        }
        return groups;
    }

    /** Returns whether an update has exports, which any other change that was rehearsed with it may rest on. */
    private static boolean exportsAnew(BundleChange change) {
        return change.replaced().isPresent() && change.jar().exports();
    }

    private Bundle installNew(BundleChange change) throws BundleException, IOException {
        try (InputStream content = change.jar().open()) {
            // A bundle that has passed to a file of another name still has this one's location.
            String location = change.file().toUri().toString();
            return system.installBundle(
                    system.getBundle(location) == null ? location : location + "#" + UUID.randomUUID(), content);
        }
    }

    /** Returns nothing if these contents already serve. */
    private Optional<BundleChange> plan(Request request, List<BundleChange> planned) throws Refusal, IOException {
        BundleJar jar = BundleJar.of(request.snapshot());
        Optional<Bundle> replaced = installed(request.target())
                .flatMap(this::bundleOf)
                .or(() -> Stream.of(system.getBundles())
                        .filter(bundle -> jar.symbolicName().equals(bundle.getSymbolicName()))
                        .filter(bundle -> planned.stream()
                                .noneMatch(other -> other.replaced().equals(Optional.of(bundle))))
                        // One of the distribution, or one whose file has just given way to this one.
                        .filter(bundle -> ownerOf(bundle)
                                .filter(owner -> Files.exists(owner.file()))
                                .isEmpty())
                        .findFirst());
        if (replaced.isEmpty()) {
            return Optional.of(new BundleChange(request, jar, replaced, Optional.empty()));
        }
        if (busy.contains(replaced.get())) {
            throw new Refusal(
                    Finding.Code.BACKEND_MISSING,
                    request.snapshot().file() + " waits for an earlier change of " + jar.symbolicName(),
                    "nothing, unless that never ends; then restart",
                    Refusal.Retry.ON_ANY_CHANGE);
        }
        Optional<Installed> owner = ownerOf(replaced.get());
        if (owner.isPresent()
                ? owner.get().digest().equals(request.snapshot().digest())
                : isAtLocation(replaced.get(), request.snapshot().copy())) {
            note(replaced.get(), request);
            return Optional.empty();
        }
        return Optional.of(new BundleChange(request, jar, replaced, owner.map(Installed::copy)));
    }

    private static boolean isAtLocation(Bundle bundle, Path content) throws IOException {
        Optional<Path> origin = originOf(bundle);
        return origin.isPresent() && Files.mismatch(origin.get(), content) < 0;
    }

    /** Returns the file that a bundle was installed from, if that is still there. */
    private static Optional<Path> originOf(Bundle bundle) {
        try {
            return Optional.of(Path.of(URI.create(bundle.getLocation()))).filter(Files::isRegularFile);
        } catch (IllegalArgumentException | FileSystemNotFoundException notAFile) {
            return Optional.empty();
        }
    }

    private void begin(Map<Bundle, BundleChange> group) {
        Threads.start("update bundles", () -> {
            CompletableFuture<Boolean> ended = new CompletableFuture<>();
            var _ = ended.orTimeout(OVERDUE.toMillis(), TimeUnit.MILLISECONDS).exceptionally(_ -> {
                group.values()
                        .forEach(change -> change.refuse(new Refusal(
                                Finding.Code.HANGS,
                                change.file() + " has not finished starting in " + OVERDUE.toSeconds() + " s",
                                "see what its activator waits for, with jstack",
                                Refusal.Retry.ON_ANY_CHANGE)));
                return false;
            });
            try {
                update(group);
            } catch (Throwable e) {
                group.values().forEach(change -> change.request().outcome().completeExceptionally(e));
            } finally {
                busy.removeAll(group.keySet());
                ended.complete(true);
                deployer.retry();
            }
        });
    }

    private void update(Map<Bundle, BundleChange> group) throws BundleException, IOException {
        // Noted first, so that a deployer which this very update restarts does not begin it again.
        List<Installed> before = group.keySet().stream()
                .flatMap(bundle -> ownerOf(bundle).stream())
                .toList();
        group.forEach((bundle, change) -> note(bundle, change.request()));
        List<Finding> failures = new BundleUpdate(system, group).run();
        busy.removeAll(group.keySet());
        if (failures.isEmpty()) {
            Stream.of(system.getBundles())
                    .filter(bundle -> bundle.getState() == Bundle.INSTALLED && !busy.contains(bundle))
                    .forEach(BundleUpdate::startIfWanted);
            group.values().forEach(change -> change.request().outcome().complete(true));
            return;
        }
        group.values().forEach(change -> journal.put(change.request().target(), null));
        before.forEach(earlier -> journal.put(earlier.target(), earlier.text()));
        group.values().forEach(change -> change.refuse(rolledBack(change, failures)));
    }

    private static Refusal rolledBack(BundleChange change, List<Finding> failures) {
        if (change.replaced().isEmpty()) {
            return Refusal.of(change.file(), failures, Refusal.Retry.ON_RESTART);
        }
        List<Finding> findings = failures.stream()
                .map(each -> new Finding(
                        each.code(),
                        each.message(),
                        each.fix() + "; then deploy a new build, or this one under another file name"))
                .collect(Collectors.toCollection(ArrayList::new));
        findings.add(new Finding(
                Finding.Code.CHECK_FAILED,
                "the earlier " + change.replaced().get().getSymbolicName() + " is back",
                ""));
        // A library that exists once per process may well load after a restart.
        boolean restartHelps = failures.stream().allMatch(each -> each.code() == Finding.Code.NEEDS_RESTART);
        return Refusal.of(change.file(), findings, restartHelps ? Refusal.Retry.ON_RESTART : Refusal.Retry.NEVER);
    }

    private void note(Bundle bundle, Request request) {
        ownerOf(bundle)
                .filter(owner -> !owner.target().equals(request.target()))
                .ifPresent(owner -> journal.put(owner.target(), null));
        Snapshot snapshot = request.snapshot();
        journal.put(
                request.target(),
                new Installed(
                                request.target(),
                                bundle.getBundleId(),
                                snapshot.copy(),
                                snapshot.digest(),
                                snapshot.file())
                        .text());
    }

    private Optional<Installed> installed(String target) {
        return journal.get(target).map(text -> Installed.parse(target, text));
    }

    private Optional<Installed> ownerOf(Bundle bundle) {
        return journal.keys().stream()
                .flatMap(target -> installed(target).stream())
                .filter(each -> each.bundleId() == bundle.getBundleId())
                .findFirst();
    }

    private Optional<Bundle> bundleOf(Installed installed) {
        return Optional.ofNullable(system.getBundle(installed.bundleId()));
    }

    @Override
    public void uninstall(String target) throws BundleException, IOException {
        Optional<Installed> installed;
        Optional<Bundle> bundle;
        // After a jar that is being rehearsed has had its turn to take the bundle over.
        synchronized (this) {
            installed = installed(target);
            bundle = installed.flatMap(this::bundleOf).filter(busy::add);
            journal.put(target, null);
        }
        if (bundle.isEmpty()) {
            return;
        }
        try {
            Path folder = requireNonNull(installed.orElseThrow().file().getParent());
            if (bundle.get().getLocation().startsWith(folder.toUri().toString().replaceFirst("/?$", "/"))) {
                bundle.get().uninstall();
            } else if (!isAtLocation(bundle.get(), installed.get().copy())) {
                BundleUpdate.update(
                        bundle.get(), Optional.empty()); // The file had replaced a bundle of the distribution.
            }
            BundleUpdate.refresh(system, List.of(bundle.get()), List.of());
            BundleUpdate.startIfWanted(bundle.get());
        } finally {
            busy.remove(bundle.get());
        }
    }
}
