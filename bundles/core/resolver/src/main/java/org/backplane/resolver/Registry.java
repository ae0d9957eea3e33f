package org.backplane.resolver;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.runtime.Deadline;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * The backends and the routes, and the lock that guards them.
 *
 * <p>Every change goes through {@link #update}, which then works out all that follows from it: loads to start, where
 * each route leads, events, and waking those who wait. So no caller has to know what its change affects. Methods that
 * do not take the lock themselves expect it to be held.
 */
final class Registry {
    private final StateLock lock = new StateLock();
    private final Map<String, Backend> backends = new TreeMap<>();
    private final Set<ContractRoute> routes = Collections.newSetFromMap(new WeakHashMap<>());
    private final Set<Long> awaitingSuccessor = ConcurrentHashMap.newKeySet();
    private final Map<Long, AtomicReference<Deadline>> supervised = new ConcurrentHashMap<>();
    private final List<String> preference;
    private final Events events;
    private final StartUp startUp;
    private Runnable startLoads = () -> {};
    private boolean shuttingDown;

    Registry(Events events, List<String> preference, StartUp startUp) {
        this.startUp = startUp;
        this.events = events;
        this.preference = new ArrayList<>(preference);
    }

    StartUp startUp() {
        return startUp;
    }

    void onUpdate(Runnable startLoads) {
        this.startLoads = startLoads;
    }

    <T extends @Nullable Object> T read(Supplier<T> query) {
        lock.lock();
        try {
            return query.get();
        } finally {
            lock.unlock();
        }
    }

    void update(Runnable change) {
        updateAndGet(() -> {
            change.run();
            return true;
        });
    }

    <T extends @Nullable Object> T updateAndGet(Supplier<T> change) {
        lock.lock();
        try {
            T result = change.get();
            if (!shuttingDown) {
                startLoads.run();
            }
            all().forEach(backend -> backend.reportChanges(events));
            routes.forEach(route -> route.refresh(events));
            lock.signalChange();
            return result;
        } finally {
            lock.unlock();
        }
    }

    /** Waits for a state, or for the shutdown. It takes the lock, and may also be called with it held. */
    void awaitUntil(BooleanSupplier state) {
        read(() -> {
            while (!state.getAsBoolean() && !shuttingDown) {
                awaitChange(Long.MAX_VALUE);
            }
            return true;
        });
    }

    void awaitChange(long nanos) {
        lock.awaitChange(nanos);
    }

    /** Does as {@link #awaitChange}, for a call that can go on only when a bundle has started again. */
    void awaitSuccessor(long nanos) {
        awaitingSuccessor.add(Thread.currentThread().threadId());
        try {
            awaitChange(nanos);
        } finally {
            awaitingSuccessor.remove(Thread.currentThread().threadId());
        }
    }

    /** Returns a live view of the ids of those threads. It needs no lock. */
    Set<Long> awaitingSuccessor() {
        return Collections.unmodifiableSet(awaitingSuccessor);
    }

    /** Has calls wait for the successor of a bundle that a deployer updates, until the result is run or time is up. */
    Runnable supervise(long bundleId, Duration limit) {
        AtomicReference<Deadline> until = new AtomicReference<>(Deadline.after(limit));
        supervised.put(bundleId, until);
        return () -> update(() -> {
            until.set(Deadline.PASSED);
            supervised.remove(bundleId, until);
        });
    }

    /** Returns until when the deployer that is updating a bundle now, if any, may bring a successor. */
    Supplier<Deadline> supervision(long bundleId) {
        AtomicReference<Deadline> until = supervised.getOrDefault(bundleId, new AtomicReference<>(Deadline.PASSED));
        return () -> requireNonNull(until.get());
    }

    /** From here on nothing starts, and nobody waits. */
    void beginShutdown() {
        shuttingDown = true;
    }

    boolean isShuttingDown() {
        return shuttingDown;
    }

    /** Returns the record for a name. It outlasts bundles, since it holds the operator's choices and the history. */
    Backend backend(String name) {
        return backends.computeIfAbsent(name, _ -> new Backend(name, backends::get));
    }

    Stream<Backend> all() {
        return backends.values().stream();
    }

    Stream<Backend> declared() {
        return all().filter(Backend::isDeclared);
    }

    /** Returns the declared backend that a user means. It takes the lock. */
    Backend named(String typed) {
        String name = typed.strip().toLowerCase(Locale.ROOT);
        return read(() -> {
            Backend backend = backends.get(name);
            if (backend != null && backend.isDeclared()) {
                return backend;
            }
            List<String> known = declared().map(Backend::name).toList();
            String list =
                    known.isEmpty() ? "; no backend bundle is started" : "; there are " + String.join(", ", known);
            throw new IllegalArgumentException("there is no backend '" + typed + "'"
                    + UserText.suggestion(name, known).orElse(list));
        });
    }

    void add(ContractRoute route) {
        routes.add(route);
    }

    void prefer(Backend backend) {
        preference.remove(backend.name());
        preference.addFirst(backend.name());
        routes.forEach(route -> route.preferred(backend));
    }

    void setPreference(List<String> names) {
        List<String> before = List.copyOf(preference);
        preference.clear();
        preference.addAll(names);
        routes.forEach(route -> route.preferenceChanged(before, names));
    }

    void disabled(Backend backend) {
        routes.forEach(route -> route.disabled(backend));
    }

    /** Returns the order of choice. A backend with no version yet goes first, as it may turn out to be the newest. */
    Comparator<Backend> order() {
        Comparator<Generation> newestFirst =
                Comparator.comparing(Generation::version).reversed();
        return Comparator.<Backend>comparingInt(backend -> {
                    int place = preference.indexOf(backend.name());
                    return place < 0 ? Integer.MAX_VALUE : place;
                })
                .thenComparing(Comparator.comparingInt(Backend::ranking).reversed())
                .thenComparing(backend -> backend.serving().isPresent())
                .thenComparing((a, b) -> a.serving()
                        .flatMap(first -> b.serving().map(second -> newestFirst.compare(first, second)))
                        .orElse(0))
                .thenComparing(Backend::name);
    }

    /** Returns every declared backend. It takes the lock. */
    List<BackendStatus> statuses() {
        read(() -> declared().toList()).forEach(backend -> backend.history().recheckResidents());
        return read(() -> declared().map(this::snapshot).toList());
    }

    /** Returns one backend. It takes the lock. */
    BackendStatus status(Backend backend) {
        backend.history().recheckResidents();
        return read(() -> snapshot(backend));
    }

    private BackendStatus snapshot(Backend backend) {
        return backend.status(routes.stream().anyMatch(route -> route.selects(backend)));
    }
}
