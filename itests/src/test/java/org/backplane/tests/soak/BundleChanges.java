package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.soak.Installation.CALC;
import static org.backplane.tests.soak.Installation.CARRIED;
import static org.backplane.tests.soak.Installation.DEPLOYED;
import static org.backplane.tests.soak.Installation.LINKED;
import static org.backplane.tests.soak.Installation.PLAIN;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.fixture.Calculator;
import org.backplane.module.Modules;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.wiring.FrameworkWiring;

/** The operator who updates, stops and refreshes bundles, disables backends and changes settings. */
final class BundleChanges {
    static final String COUNT = "bundle updates of ";
    private static final int EACH_ROUND = 10;

    /** Each has two values. The last two make their backends load again. */
    private static final Map<String, List<String>> SETTINGS = new TreeMap<>(Map.of(
            "backplane.swap.grace", List.of("1h", "2h"),
            "backplane.swap.drain", List.of("1h", "2h"),
            "backplane.modules.threads", List.of("1", "2"),
            "backplane.kernels.cache.size", List.of("64K", "1M")));

    private static final List<List<String>> PAIRS = List.of(List.of(CALC, CARRIED), List.of("zlib", "java-checksum"));

    private final Installation installation;
    private final BackendResolver resolver;
    private final Deployments deployments;
    private final Callers callers;
    private final Referee referee;
    private final Random random;
    private final Deck<String> updated;
    private final Deck<String> backends;
    private final Deck<String> apis;
    private final Deck<Runnable> others;

    BundleChanges(Installation installation, Deployments deployments, Callers callers, Referee referee, Random random) {
        this.deployments = deployments;
        this.callers = callers;
        this.installation = installation;
        this.resolver = installation.resolver;
        this.referee = referee;
        this.random = random;
        this.updated = new Deck<String>(random)
                .withEach(installation.backends())
                .with(6, CALC)
                .with(7, CARRIED)
                .with(4, "zlib")
                .with(4, DEPLOYED);
        this.backends = new Deck<String>(random).withEach(installation.backends());
        this.apis = new Deck<String>(random).withEach(Installation.API_BUNDLES);
        this.others = new Deck<Runnable>(random)
                .with(3, this::stopAndStart)
                .with(2, this::refreshBackend)
                .with(1, this::refreshContracts)
                .with(2, () -> disable(false))
                .with(1, () -> disable(true))
                .with(3, this::changeSetting);
    }

    /** Names the case that both backends of a stateless contract are gone. */
    static String both(String first, String second) {
        return first + " and " + second;
    }

    void round() {
        for (int step = 0; step < EACH_ROUND; step++) {
            update(updated.next(), random.nextInt(Libraries.VERSIONS) + 1);
            if (step % 4 == 1) {
                others.next().run();
            }
        }
    }

    private void update(String name, int version) {
        if (name.equals(DEPLOYED)) {
            updateKernels(version);
            return;
        }
        depart(
                COUNT + name,
                installation.leavingWith(List.of(installation.bundleOf(name))),
                () -> installation.update(name, version));
        if (name.equals(CARRIED)) {
            referee.attempt(
                    "a call after an update",
                    List.of(),
                    () -> assertThat(installation.on(CARRIED, Calculator.class).libraryId())
                            .isEqualTo(version));
        }
    }

    /** It is no departure: the module swaps, and no call may fail. */
    private boolean updateKernels(int version) {
        callers.wake(Set.of(DEPLOYED));
        return referee.attempt("an update of the kernel bundle", Excuse.REFUSALS, () -> {
            installation.update(DEPLOYED, version);
            referee.count(COUNT + "the kernel bundle");
            Modules modules = installation.service(Modules.class);
            if (LibraryWork.versionOf(modules, DEPLOYED) != version) {
                throw new BackendUnavailableException(
                        "the old library serves", modules.status(DEPLOYED).findings());
            }
        });
    }

    private void stopAndStart() {
        Bundle bundle = installation.bundleOf(backends.next());
        long millis = random.nextInt(100);
        depart("bundles stopped and started", installation.leavingWith(List.of(bundle)), () -> {
            bundle.stop();
            Thread.sleep(millis);
            bundle.start();
        });
    }

    private void refreshBackend() {
        Bundle bundle = installation.bundleOf(backends.next());
        depart("refreshes of a backend's bundle", installation.leavingWith(List.of(bundle)), () -> refresh(bundle));
    }

    private void refreshContracts() {
        String api = apis.next();
        referee.attempt("a refresh of " + api, List.of(), () -> {
            Bundle bundle = installation.container.built("backplane-" + api);
            Set<String> leaving = installation.leavingWith(wiring().getDependencyClosure(List.of(bundle)));
            // A service of the old Checksum class has no successor: its consumers would be refreshed too.
            Set<String> absent = api.contains("checksum") ? withPairs(leaving) : Set.of();
            try (var _ = referee.open(Disturbance.ABSENCE, absent)) {
                depart("refreshes of a contract's bundle", leaving, () -> refresh(bundle));
            }
        });
    }

    private FrameworkWiring wiring() {
        return installation.container.context().getBundle().adapt(FrameworkWiring.class);
    }

    private void refresh(Bundle bundle) throws Exception {
        CompletableFuture<FrameworkEvent> done = new CompletableFuture<>();
        wiring().refreshBundles(List.of(bundle), done::complete);
        assertThat(done.get().getType()).isEqualTo(FrameworkEvent.PACKAGES_REFRESHED);
    }

    private void disable(boolean bySetting) {
        String backend = backends.next();
        String key = "backplane." + backend + ".enabled";
        long millis = random.nextInt(50);
        Set<String> leaving = Installation.withDependents(backend);
        try (var _ = referee.open(Disturbance.ABSENCE, leaving)) {
            depart("backends disabled and enabled", leaving, () -> {
                if (bySetting) {
                    installation.configure(key, "false");
                    awaitState(backend, BackendStatus.State.DISABLED::equals);
                    Thread.sleep(millis);
                    installation.configure(key, null);
                    awaitState(backend, state -> state != BackendStatus.State.DISABLED);
                } else {
                    assertThat(resolver.disable(backend).state()).isEqualTo(BackendStatus.State.DISABLED);
                    Thread.sleep(millis);
                    resolver.enable(backend);
                }
            });
            if (Installation.HOMES.contains(backend)) {
                referee.attempt("preferring " + backend, List.of(), () -> resolver.prefer(backend));
            }
        }
    }

    private void awaitState(String backend, Predicate<BackendStatus.State> wanted) throws InterruptedException {
        while (!wanted.test(resolver.awaitBackend(backend).state())) {
            Thread.sleep(2);
        }
    }

    private void changeSetting() {
        String key = List.copyOf(SETTINGS.keySet()).get(random.nextInt(SETTINGS.size()));
        String value = SETTINGS.get(key).get(random.nextInt(2));
        referee.attempt("changing " + key, List.of(), () -> installation.configure(key, value));
        referee.count("settings changed");
    }

    /** Makes a change by which these backends leave, and returns when they work again. */
    private void depart(String what, Set<String> leaving, Referee.Action change) {
        callers.wake(leaving);
        Workload.linger(random, 40);
        installation.departures.lock();
        try {
            referee.attempt(what, List.of(), () -> {
                long start = System.nanoTime();
                try (var _ = referee.open(Disturbance.DEPARTURE, leaving)) {
                    callers.wake(leaving); // The other thread of each, which arrives during the change.
                    change.run();
                    // What a backend needs comes before it in this order.
                    for (String backend : leaving) {
                        restore(backend, start, leaving);
                    }
                    if (leaving.contains("modules")) {
                        restoreModules(start);
                    }
                    if (leaving.contains("tvm-ffi") || leaving.contains("modules")) {
                        deployments.awaitAll(start);
                    }
                }
                referee.count(what);
            });
        } finally {
            installation.departures.unlock();
        }
    }

    /** A successor may have met a full disk or lost its probe. The backend is then absent until it is reloaded. */
    private void restore(String backend, long since, Set<String> leaving) throws InterruptedException {
        BackendStatus status = resolver.awaitBackend(backend);
        if (status.state() == BackendStatus.State.AVAILABLE) {
            return;
        }
        referee.failed(
                "the successor of " + backend,
                since,
                new BackendUnavailableException(backend, status.findings()),
                Excuse.REFUSALS);
        try (var _ = referee.openSince(since, Disturbance.ABSENCE, withPairs(leaving))) {
            while (!referee.attempt("a reload of " + backend, Excuse.REFUSALS, () -> resolver.reload(backend))) {
                Thread.sleep(100);
            }
        }
    }

    /** Modules that were loaded by name have ended with their backend, and the kernel bundle's must come back itself. */
    private void restoreModules(long since) throws InterruptedException {
        Modules modules = installation.service(Modules.class);
        if (!referee.attemptSince(
                since, "deploying the kernel bundle again", Excuse.REFUSALS, () -> modules.status(DEPLOYED))) {
            try (var _ = referee.openSince(since, Disturbance.ABSENCE, Set.of("modules"))) {
                while (!updateKernels(1)) {
                    Thread.sleep(100);
                }
            }
        }
        while (!referee.attempt("loading the modules again", Excuse.REFUSALS, () -> {
            modules.load(PLAIN, installation.libraries.plain(1));
            modules.load(LINKED, installation.libraries.linked(1));
        })) {
            Thread.sleep(100);
        }
    }

    private static Set<String> withPairs(Set<String> backends) {
        Set<String> all = new TreeSet<>(backends);
        PAIRS.stream().filter(backends::containsAll).forEach(pair -> all.add(both(pair.getFirst(), pair.getLast())));
        return all;
    }
}
