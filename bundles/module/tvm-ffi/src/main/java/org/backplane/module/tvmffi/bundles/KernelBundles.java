package org.backplane.module.tvmffi.bundles;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.module.KernelModule;
import org.backplane.module.ModuleLoader;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.environment.RuntimeProvider;
import org.backplane.module.tvmffi.environment.TvmProvider;
import org.backplane.module.tvmffi.registry.ModuleTable;
import org.backplane.runtime.Log;
import org.backplane.runtime.Refusals;
import org.backplane.runtime.UpdateCheck;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.Constants;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceEvent;
import org.osgi.framework.ServiceListener;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.wiring.BundleRequirement;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.resource.Namespace;

/**
 * Deploys the kernels of bundles that have the header.
 *
 * <p>A module goes with its bundle's installation and not with its being active, since an update stops the bundle, and
 * calls must go on through that. Only a stop that an operator asked for unloads it.
 */
public final class KernelBundles implements UpdateCheck, Refusals {
    private static final String HELPERS = "(|(objectClass=" + ModuleLoader.class.getName() + ")(&(objectClass="
            + BackendService.class.getName() + ")(|(" + BackendService.NAME + "=" + RuntimeProvider.NAME + ")("
            + BackendService.NAME + "=" + TvmProvider.NAME + "))))";

    /** What a swap is refused with when the new library does not suit the old one's callers. */
    private static final Set<Finding.Code> UNSUITABLE =
            Set.of(Finding.Code.MISSING_SYMBOL, Finding.Code.VERSION_MISMATCH);

    /** A bundle's wish for a name, which another bundle may have. */
    private record Claim(Bundle bundle, String name) {}

    private record Failure(String file, List<Finding> findings) {}

    private final ModuleEnvironment environment;
    private final BundleContext context;
    private final ModuleTable table;
    private final BundleNotes notes;
    private final DeploymentQueue queue = new DeploymentQueue();
    private final SynchronousBundleListener bundleListener = this::changed;
    private final ServiceListener serviceListener = this::changed;
    private final ServiceRegistration<?> registration;

    /** The bundle that has each name. */
    private final Map<String, Bundle> owners = new ConcurrentHashMap<>();

    private final Map<Claim, Failure> failures = new ConcurrentHashMap<>();

    public KernelBundles(ModuleEnvironment environment, ModuleTable table) {
        this.environment = environment;
        this.context = environment.context();
        this.table = table;
        this.notes = new BundleNotes(context);
        context.addBundleListener(bundleListener);
        try {
            context.addServiceListener(serviceListener, HELPERS);
        } catch (InvalidSyntaxException e) {
            throw new IllegalStateException(e);
        }
        Stream.of(context.getBundles())
                .filter(bundle -> headerOf(bundle) != null)
                .forEach(this::deployLater);
        registration = context.registerService(
                new String[] {UpdateCheck.class.getName(), Refusals.class.getName()}, this, null);
    }

    private static @Nullable String headerOf(Bundle bundle) {
        return bundle.getHeaders("").get(KernelModule.HEADER);
    }

    /** Returns the file of each module, and nothing for a header that cannot be read, which the deployment reports. */
    private static Map<String, String> modulesOf(Bundle bundle) {
        String header = headerOf(bundle);
        try {
            return header == null ? Map.of() : ModuleHeader.parse(header);
        } catch (IllegalArgumentException _) {
            return Map.of();
        }
    }

    private void changed(BundleEvent event) {
        Bundle bundle = event.getBundle();
        // An update may have taken the header away.
        if (event.getType() == BundleEvent.UPDATED) {
            notes.setRefused(bundle, false);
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
        if (event.getType() == BundleEvent.INSTALLED && headerOf(bundle) == null) {
            retry(failure -> failure.code() == Finding.Code.MISSING_DEPENDENCY);
        }
    }

    /** A runtime or a loader that was missing may have come, also for a deployment that is still running. */
    private void changed(ServiceEvent event) {
        if (event.getType() == ServiceEvent.REGISTERED) {
            retry(_ -> true);
        }
    }

    private void retry(Predicate<Finding> mayBeCured) {
        Set<Object> bundles = new HashSet<>(queue.keys());
        failures.keySet().forEach(claim -> bundles.add(claim.bundle()));
        for (Object key : bundles) {
            if (key instanceof Bundle bundle) {
                later(
                        bundle,
                        () -> failuresOf(bundle).forEach((name, failure) -> {
                            if (failure.findings().stream().anyMatch(mayBeCured)) {
                                load(bundle, name, failure.file(), copiesOf(bundle));
                            }
                        }),
                        () -> {});
            }
        }
    }

    private BundleCopies copiesOf(Bundle bundle) {
        return new BundleCopies(environment, bundle);
    }

    private void copyAndDeploy(Bundle bundle, boolean updated) {
        BundleCopies copies = copiesOf(bundle);
        modulesOf(bundle).forEach(copies::prepare);
        later(bundle, () -> deploy(bundle, updated, copies), copies::close);
    }

    private void setStopped(Bundle bundle, boolean stopped) {
        notes.setStopped(bundle, stopped);
        deployLater(bundle);
    }

    private void deployLater(Bundle bundle) {
        later(bundle, () -> deploy(bundle, false, copiesOf(bundle)), () -> {});
    }

    /** Queues a task behind the bundle's earlier ones, and behind those of other bundles for the same names. */
    private void later(Bundle bundle, Runnable task, Runnable cleanUp) {
        Set<Object> keys = new HashSet<>(modulesOf(bundle).keySet());
        keys.addAll(namesOwnedBy(bundle));
        keys.add(bundle);
        queue.submit(keys, task, cleanUp);
    }

    private List<String> namesOwnedBy(Bundle bundle) {
        return owners.keySet().stream()
                .filter(name -> bundle.equals(owners.get(name)))
                .toList();
    }

    /** Makes the modules match a bundle's state. With {@code updated}, those that it has loaded are swapped. */
    private void deploy(Bundle bundle, boolean updated, BundleCopies copies) {
        String header = bundle.getState() == Bundle.UNINSTALLED || notes.isStopped(bundle) ? null : headerOf(bundle);
        Map<String, String> wanted;
        try {
            wanted = header == null ? Map.of() : ModuleHeader.parse(header);
        } catch (IllegalArgumentException e) {
            Finding finding =
                    new Finding(Finding.Code.BAD_SETTING, String.valueOf(e.getMessage()), "correct the header");
            failed(
                    new Claim(bundle, ""),
                    new Failure("", List.of(finding)),
                    "the kernels of " + bundle + " stay as they were: " + e.getMessage());
            return;
        }
        failures.keySet().removeIf(claim -> claim.bundle().equals(bundle) && !wanted.containsKey(claim.name()));
        wanted.forEach((name, file) -> {
            boolean served = bundle.equals(owners.get(name)) && table.find(name).isPresent();
            if (updated || !served) {
                load(bundle, name, file, copies);
            }
        });
        // A revision that is refused takes no module away.
        if (failuresOf(bundle).isEmpty()) {
            namesOwnedBy(bundle).stream()
                    .filter(name -> !wanted.containsKey(name))
                    .forEach(name -> giveUp(name, bundle));
        }
    }

    /** Swaps the module to another bundle that has asked for its name, so that no call fails, or else unloads it. */
    private void giveUp(String name, Bundle owner) {
        owners.remove(name);
        Map.copyOf(failures).forEach((claim, failure) -> {
            if (claim.name().equals(name)) {
                load(claim.bundle(), name, failure.file(), copiesOf(claim.bundle()));
            }
        });
        if (!owners.containsKey(name)) {
            table.unload(name, "the bundle " + owner.getSymbolicName() + " no longer offers it");
        }
    }

    private void load(Bundle bundle, String name, String file, BundleCopies copies) {
        if (name.isEmpty()) {
            return; // The claim stands for a header that cannot be read.
        }
        String source = file + " in the bundle " + bundle.getSymbolicName();
        try {
            requireEntitled(bundle, name);
            table.load(name, source, Optional.empty(), () -> copies.take(name, file));
            owners.put(name, bundle);
            failures.remove(new Claim(bundle, name));
        } catch (BackendUnavailableException e) {
            if (table.find(name).isPresent()
                    && UNSUITABLE.contains(e.findings().getFirst().code())) {
                notes.setRefused(bundle, true);
            }
            failed(
                    new Claim(bundle, name),
                    new Failure(file, e.findings()),
                    "cannot deploy " + source + ": " + e.getMessage());
        }
    }

    private void failed(Claim claim, Failure failure, String message) {
        if (!failure.equals(failures.put(claim, failure))) {
            Log.warn(message);
        }
    }

    private void requireEntitled(Bundle bundle, String name) {
        String subject = "the bundle " + bundle.getSymbolicName();
        Bundle owner = owners.getOrDefault(name, bundle);
        if (!owner.equals(bundle)) {
            throw new BackendUnavailableException(
                    Finding.Code.BAD_SETTING,
                    "the bundle " + owner.getSymbolicName() + " has the module " + name + " already",
                    "update that bundle instead, or choose another name");
        }
        if (notes.isRefused(bundle) && table.find(name).isEmpty()) {
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    subject + " was refused earlier, since it lacks or changes a function that was in use",
                    "update it with a build that suits its callers, or with this one again if they have changed");
        }
        unmetRequirement(bundle).ifPresent(requirement -> {
            throw new BackendUnavailableException(
                    Finding.Code.MISSING_DEPENDENCY,
                    subject + " cannot resolve, since nothing provides "
                            + requirement.getDirectives().get(Namespace.REQUIREMENT_FILTER_DIRECTIVE),
                    "install the bundle that provides it, or correct the manifest");
        });
    }

    /** Only asks for providers, since resolving the bundle here could make another thread's update of it fail. */
    private Optional<BundleRequirement> unmetRequirement(Bundle bundle) {
        FrameworkWiring framework =
                context.getBundle(Constants.SYSTEM_BUNDLE_ID).adapt(FrameworkWiring.class);
        return Stream.ofNullable(bundle.adapt(BundleRevision.class))
                .flatMap(revision -> revision.getDeclaredRequirements(null).stream())
                .filter(requirement -> isMandatory(requirement.getDirectives())
                        && framework.findProviders(requirement).isEmpty())
                .findFirst();
    }

    private static boolean isMandatory(Map<String, String> directives) {
        return Namespace.RESOLUTION_MANDATORY.equals(directives.getOrDefault(
                        Namespace.REQUIREMENT_RESOLUTION_DIRECTIVE, Namespace.RESOLUTION_MANDATORY))
                && Namespace.EFFECTIVE_RESOLVE.equals(directives.getOrDefault(
                        Namespace.REQUIREMENT_EFFECTIVE_DIRECTIVE, Namespace.EFFECTIVE_RESOLVE));
    }

    private Map<String, Failure> failuresOf(Bundle bundle) {
        Map<String, Failure> byName = new TreeMap<>();
        failures.forEach((claim, failure) -> {
            if (claim.bundle().equals(bundle)) {
                byName.put(claim.name(), failure);
            }
        });
        return byName;
    }

    /** Returns why a bundle's module of this name did not load. */
    public Optional<RuntimeException> failureOf(String name) {
        return failures.entrySet().stream()
                .filter(each -> each.getKey().name().equals(name))
                .map(Map.Entry::getValue)
                .findAny()
                .map(failure ->
                        new BackendUnavailableException("the module " + name + " is unavailable", failure.findings()));
    }

    @Override
    public List<Finding> refusals() {
        return failures.entrySet().stream()
                .flatMap(each -> each.getValue().findings().stream().map(cause -> refusal(each.getKey(), cause)))
                .toList();
    }

    /** Names the module and its bundle, which a cause such as a full disk does not. */
    private Finding refusal(Claim claim, Finding cause) {
        String bundle = "the bundle " + claim.bundle().getSymbolicName();
        String module = "the module " + claim.name();
        String fix = cause.fix();
        String subject;
        if (claim.name().isEmpty()) {
            subject = "the kernels of " + bundle + " stay as they were";
        } else if (table.find(claim.name()).isPresent()) {
            subject = module + " serves on, and has refused " + bundle;
        } else {
            subject = module + " of " + bundle + " does not load";
            fix += "; to try again, stop and start the bundle " + claim.bundle().getBundleId();
        }
        return new Finding(cause.code(), subject + ": " + cause.message(), fix);
    }

    /** A module that had failed before the update does not count against the new revision. */
    @Override
    public Update begin(Bundle bundle) {
        Set<String> failedBefore = failuresOf(bundle).keySet();
        return () -> {
            queue.await(List.of(bundle));
            Map<String, Failure> failed = failuresOf(bundle);
            failed.keySet().removeIf(name -> failedBefore.contains(name) && !bundle.equals(owners.get(name)));
            return failed.values().stream()
                    .flatMap(failure -> failure.findings().stream())
                    .toList();
        };
    }

    /** Waits until what the framework has done so far has taken effect, so that a command after it sees that. */
    public void awaitDeployed() {
        queue.await(queue.keys());
    }

    /** Does so for one module. */
    public void awaitDeployed(String name) {
        queue.await(List.of(name));
    }

    public void close() {
        queue.close();
        try {
            context.removeBundleListener(bundleListener);
            context.removeServiceListener(serviceListener);
            registration.unregister();
        } catch (IllegalStateException stopped) {
            // The framework has removed them then.
        }
    }
}
