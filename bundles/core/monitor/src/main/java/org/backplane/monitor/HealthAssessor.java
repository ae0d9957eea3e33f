package org.backplane.monitor;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.runtime.Refusals;
import org.backplane.runtime.WorkerHealth;
import org.backplane.spi.UserText;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;

/** Works out the {@link Health} from what the resolver and the service registry hold now. It is thread-safe. */
record HealthAssessor(BundleContext context, BackendResolver resolver, Supplier<List<String>> required) {
    /** By name, since the core imports no family's API. A module that serves is a service of this class. */
    static final String MODULE_SERVICE = "org.backplane.module.KernelModule";

    static final String MODULE_NAME = "backplane.module";

    private static final Duration POLL = Duration.ofMillis(20);

    /** Gives required backends that are starting, and so neither up nor down, at most this long to become one. */
    Health awaitHealth(Duration timeout) throws InterruptedException {
        long start = System.nanoTime();
        while (isStarting(required.get()) && System.nanoTime() - start < timeout.toNanos()) {
            Thread.sleep(POLL);
        }
        return health();
    }

    private boolean isStarting(List<String> names) {
        return resolver.backends().stream()
                .anyMatch(backend -> backend.state() == BackendStatus.State.STARTING && names.contains(backend.name()));
    }

    /** It never waits, and runs no code of a library. */
    Health health() {
        List<BackendStatus> backends = resolver.backends();
        List<String> modules = modules();
        Set<Finding> problems = new LinkedHashSet<>();
        Map<String, List<Finding>> workers = new TreeMap<>();
        forEachService(WorkerHealth.class, service -> workers.putAll(service.problems()));
        for (String name : required.get()) {
            problems.addAll(workers.getOrDefault(name, List.of()));
            problems.addAll(
                    name.startsWith(MonitorSettings.MODULE)
                            ? whyModuleIsMissing(name.substring(MonitorSettings.MODULE.length()), modules)
                            : whyBackendIsMissing(name, backends, modules));
        }
        boolean healthy = problems.isEmpty();
        workers.values().forEach(problems::addAll);
        backends.forEach(
                backend -> problems.addAll(refusedChanges(backend, workers.getOrDefault(backend.name(), List.of()))));
        forEachService(Refusals.class, deployer -> problems.addAll(deployer.refusals()));
        return new Health(healthy, List.copyOf(problems));
    }

    private static List<Finding> whyModuleIsMissing(String name, List<String> modules) {
        if (modules.contains(name)) {
            return List.of();
        }
        return missing(
                "module:" + name + " is required, and no module of that name serves"
                        + UserText.suggestion(name, modules).orElse(""),
                "deploy it, or correct " + MonitorSettings.REQUIRE);
    }

    private static List<Finding> whyBackendIsMissing(String name, List<BackendStatus> backends, List<String> modules) {
        Optional<BackendStatus> found =
                backends.stream().filter(each -> each.name().equals(name)).findFirst();
        if (found.isEmpty()) {
            List<String> known = Stream.concat(
                            backends.stream().map(BackendStatus::name),
                            modules.stream().map(module -> MonitorSettings.MODULE + module))
                    .toList();
            return missing(
                    name + " is required, and there is no such backend"
                            + UserText.suggestion(name, known).orElse(""),
                    "deploy its bundle, or correct " + MonitorSettings.REQUIRE);
        }
        BackendStatus backend = found.get();
        return switch (backend.state()) {
            case AVAILABLE -> List.of();
            case STARTING -> missing(name + " is required, and is still starting", "wait for its library to load");
            case DISABLED -> missing(name + " is required, and is disabled", "run backend:enable " + name);
            case UNAVAILABLE ->
                backend.findings().isEmpty()
                        ? missing(name + " is required, and is unavailable", "see backend:info " + name)
                        : prefixed(name + " is required, and is unavailable: ", backend.findings().stream());
        };
    }

    /** A backend that serves has a finding other than a warning or its worker's only when a change to it was refused. */
    private static List<Finding> refusedChanges(BackendStatus backend, List<Finding> ofWorker) {
        if (backend.state() != BackendStatus.State.AVAILABLE) {
            return List.of();
        }
        return prefixed(
                backend.name() + " serves on, and has refused a change: ",
                backend.findings().stream()
                        .filter(finding -> !ofWorker.contains(finding)
                                && !Diagnosis.of(List.of(finding)).usable()));
    }

    /** Asks each service of a type. */
    private <S> void forEachService(Class<S> type, Consumer<S> action) {
        for (ServiceReference<?> reference : references(context, type.getName())) {
            Object service = context.getService(reference);
            try {
                if (type.isInstance(service)) {
                    action.accept(type.cast(service));
                }
            } finally {
                context.ungetService(reference);
            }
        }
    }

    private List<String> modules() {
        return references(context, MODULE_SERVICE).stream()
                .flatMap(reference -> Stream.ofNullable(reference.getProperty(MODULE_NAME)))
                .map(String::valueOf)
                .toList();
    }

    private static List<ServiceReference<?>> references(BundleContext context, String className) {
        try {
            ServiceReference<?>[] found = context.getAllServiceReferences(className, null);
            return found == null ? List.of() : List.of(found);
        } catch (InvalidSyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    private static List<Finding> missing(String message, String fix) {
        return List.of(new Finding(Finding.Code.BACKEND_MISSING, message, fix));
    }

    private static List<Finding> prefixed(String prefix, Stream<Finding> findings) {
        return findings.map(finding -> new Finding(finding.code(), prefix + finding.message(), finding.fix()))
                .toList();
    }
}
