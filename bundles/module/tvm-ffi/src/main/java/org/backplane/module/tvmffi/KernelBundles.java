package org.backplane.module.tvmffi;

import java.io.File;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.module.KernelModule;
import org.backplane.module.ModuleLoader;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceEvent;
import org.osgi.framework.ServiceListener;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.framework.startlevel.BundleStartLevel;

/**
 * Deploys the kernels of bundles that have the header.
 *
 * <p>A module goes with its bundle's installation and not with its being active, since an update stops the bundle, and
 * calls must go on through that. Only a stop that an operator asked for unloads it. Events are handled in order, and
 * off the framework's threads, since a probe takes a second.
 */
final class KernelBundles {
    /** Ends a wait that a consumer's own lock has turned into a deadlock. */
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(2);

    private static final String HELPERS = "(|(objectClass=" + ModuleLoader.class.getName() + ")(&(objectClass="
            + BackendService.class.getName() + ")(" + BackendService.NAME + "=" + RuntimeProvider.NAME + ")))";

    /** A bundle's wish for a name, which another bundle may have. */
    private record Claim(Bundle bundle, String name) {}

    private record Failure(String file, List<Finding> findings) {}

    private final Host host;
    private final BundleContext context;
    private final ModuleTable table;
    private final SynchronousBundleListener bundleListener = this::changed;
    private final ServiceListener serviceListener = this::changed;
    /** Which bundle has each name. Only the deploying thread uses it. */
    private final Map<String, Bundle> owners = new HashMap<>();

    private final Map<Claim, Failure> failures = new ConcurrentHashMap<>();
    private volatile CompletableFuture<?> work = CompletableFuture.completedFuture(true);
    private volatile @Nullable Thread deploying;
    private volatile boolean closed;

    KernelBundles(Host host, ModuleTable table) {
        this.host = host;
        this.context = host.context();
        this.table = table;
        context.addBundleListener(bundleListener);
        try {
            context.addServiceListener(serviceListener, HELPERS);
        } catch (InvalidSyntaxException e) {
            throw new IllegalStateException(e);
        }
        for (Bundle bundle : context.getBundles()) {
            if (headerOf(bundle) != null) {
                later(() -> deploy(bundle, false, copiesOf(bundle)));
            }
        }
    }

    private static @Nullable String headerOf(Bundle bundle) {
        return bundle.getHeaders("").get(KernelModule.HEADER);
    }

    private void changed(BundleEvent event) {
        Bundle bundle = event.getBundle();
        // An update may have taken the header away.
        if (event.getType() == BundleEvent.UPDATED) {
            copyAndDeploy(bundle, true);
        } else if (headerOf(bundle) != null) {
            switch (event.getType()) {
                case BundleEvent.INSTALLED -> copyAndDeploy(bundle, false);
                case BundleEvent.STARTED, BundleEvent.UNINSTALLED -> setStopped(bundle, false);
                case BundleEvent.STOPPED -> {
                    if (!bundle.adapt(BundleStartLevel.class).isPersistentlyStarted()) {
                        setStopped(bundle, true);
                    }
                }
                default -> {}
            }
        }
    }

    private BundleCopies copiesOf(Bundle bundle) {
        return new BundleCopies(host.copies(), bundle);
    }

    private void copyAndDeploy(Bundle bundle, boolean updated) {
        BundleCopies copies = copiesOf(bundle);
        String header = headerOf(bundle);
        try {
            if (header != null) {
                ModuleHeader.parse(header).forEach(copies::prepare);
            }
        } catch (IllegalArgumentException _) {
            // The deployment reports it.
        }
        later(() -> deploy(bundle, updated, copies), copies::close);
    }

    /** What was missing may have come. */
    private void changed(ServiceEvent event) {
        if (event.getType() == ServiceEvent.REGISTERED && (!failures.isEmpty() || !work.isDone())) {
            later(this::retry);
        }
    }

    /** The framework cannot tell a stopped bundle from one that was never started, so a file remembers it. */
    private File stopMark(Bundle bundle) {
        return context.getDataFile("stopped-" + bundle.getBundleId());
    }

    private void setStopped(Bundle bundle, boolean stopped) {
        try {
            if (stopped) {
                Files.write(stopMark(bundle).toPath(), new byte[0]);
            } else {
                Files.deleteIfExists(stopMark(bundle).toPath());
            }
        } catch (IOException e) {
            Log.get().log(Level.WARNING, "cannot note whether " + bundle + " is stopped", e);
        }
        later(() -> deploy(bundle, false, copiesOf(bundle)));
    }

    private void later(Runnable task) {
        later(task, () -> {});
    }

    /** The clean-up runs also if the task is skipped. */
    private synchronized void later(Runnable task, Runnable cleanUp) {
        work = work.thenRunAsync(() -> run(task, cleanUp), next -> DaemonThreads.start("kernel bundles", next));
    }

    private void run(Runnable task, Runnable cleanUp) {
        deploying = Thread.currentThread();
        try {
            try {
                if (!closed) {
                    task.run();
                }
            } finally {
                cleanUp.run();
            }
        } catch (Throwable e) {
            Log.get().log(closed ? Level.DEBUG : Level.WARNING, "deploying a kernel bundle failed", e);
        }
    }

    /** Makes the modules match a bundle's state. With {@code updated}, those that it has loaded are swapped. */
    private void deploy(Bundle bundle, boolean updated, BundleCopies copies) {
        String header =
                bundle.getState() == Bundle.UNINSTALLED || stopMark(bundle).exists() ? null : headerOf(bundle);
        Map<String, String> wanted;
        try {
            wanted = header == null ? Map.of() : ModuleHeader.parse(header);
        } catch (IllegalArgumentException e) {
            Log.get().log(Level.WARNING, "the kernels of {0} stay as they were: {1}", bundle, e.getMessage());
            return;
        }
        failures.keySet().removeIf(claim -> claim.bundle().equals(bundle) && !wanted.containsKey(claim.name()));
        List<String> gone = owners.keySet().stream()
                .filter(name -> bundle.equals(owners.get(name)) && !wanted.containsKey(name))
                .toList();
        for (String name : gone) {
            owners.remove(name);
            table.unload(name, "the bundle " + bundle.getSymbolicName() + " no longer offers it");
        }
        wanted.forEach((name, file) -> {
            boolean served = bundle.equals(owners.get(name)) && table.find(name).isPresent();
            if (updated || !served) {
                load(bundle, name, file, copies);
            }
        });
        if (!gone.isEmpty()) {
            retry();
        }
    }

    private void retry() {
        Map.copyOf(failures)
                .forEach((claim, failure) ->
                        load(claim.bundle(), claim.name(), failure.file(), copiesOf(claim.bundle())));
    }

    private void load(Bundle bundle, String name, String file, BundleCopies copies) {
        String source = file + " in the bundle " + bundle.getSymbolicName();
        try {
            Bundle owner = owners.getOrDefault(name, bundle);
            if (!owner.equals(bundle)) {
                throw new BackendUnavailableException(
                        Finding.Code.BAD_SETTING,
                        "the bundle " + owner.getSymbolicName() + " has the module " + name + " already",
                        "update that bundle instead, or choose another name");
            }
            table.load(name, source, Optional.empty(), () -> copies.take(name, file));
            owners.put(name, bundle);
            failures.remove(new Claim(bundle, name));
        } catch (BackendUnavailableException e) {
            Failure failure = new Failure(file, e.findings());
            if (!failure.equals(failures.put(new Claim(bundle, name), failure))) {
                Log.get().log(Level.WARNING, "cannot deploy {0}: {1}", source, e.getMessage());
            }
        }
    }

    /** Returns why a bundle's module of this name did not load. */
    Optional<RuntimeException> failureOf(String name) {
        return failures.entrySet().stream()
                .filter(each -> each.getKey().name().equals(name))
                .map(Map.Entry::getValue)
                .findAny()
                .map(failure ->
                        new BackendUnavailableException("the module " + name + " is unavailable", failure.findings()));
    }

    /** Waits until what the framework has done so far has taken effect, so that a command after it sees that. */
    void awaitDeployed() {
        try {
            if (!Thread.currentThread().equals(deploying)) {
                work.get(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BackplaneException("interrupted while kernel bundles were being deployed", e);
        } catch (ExecutionException | TimeoutException e) {
            throw new BackplaneException("kernel bundles are still being deployed: try again", e);
        }
    }

    void close() {
        closed = true;
        try {
            context.removeBundleListener(bundleListener);
            context.removeServiceListener(serviceListener);
        } catch (IllegalStateException stopped) {
            // The framework has removed them then.
        }
    }
}
