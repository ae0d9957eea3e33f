package org.backplane.engine.state;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * The backends, and the lock that guards their states and the routes to them.
 *
 * <p>Every change goes through {@link #update}, which then works out all that follows from it: loads to start, events,
 * where each route leads, and waking those who wait. So no caller has to know what its change affects. Methods that do
 * not take the lock themselves expect it to be held.
 */
public final class BackendRegistry {
    private final StateLock lock = new StateLock();
    private final Map<String, Backend> backends = new TreeMap<>();
    private final Predicate<String> isolated;
    private Runnable consequences = () -> {};
    private boolean shuttingDown;

    /** The test tells whether {@code backplane.isolate} names a backend. */
    public BackendRegistry(Predicate<String> isolated) {
        this.isolated = isolated;
    }

    /** Sets what runs after each change, under the lock. */
    public void afterEachUpdate(Runnable action) {
        consequences = action;
    }

    public <T extends @Nullable Object> T read(Supplier<T> query) {
        lock.lock();
        try {
            return query.get();
        } finally {
            lock.unlock();
        }
    }

    public void update(Runnable change) {
        updateAndGet(() -> {
            change.run();
            return true;
        });
    }

    public <T extends @Nullable Object> T updateAndGet(Supplier<T> change) {
        return read(() -> {
            T result = change.get();
            consequences.run();
            lock.signalChange();
            return result;
        });
    }

    /** Waits for a state, or for the shutdown. It takes the lock, and may also be called with it held. */
    public void awaitUntil(BooleanSupplier state) {
        read(() -> {
            while (!state.getAsBoolean() && !shuttingDown) {
                awaitChange(Long.MAX_VALUE);
            }
            return true;
        });
    }

    public void awaitChange(long nanos) {
        lock.awaitChange(nanos);
    }

    /** From here on nothing starts, and nobody waits. */
    public void beginShutdown() {
        shuttingDown = true;
    }

    public boolean isShuttingDown() {
        return shuttingDown;
    }

    /** Returns the record for a name. It outlasts bundles, since it holds the operator's choices and the history. */
    public Backend backend(String name) {
        return backends.computeIfAbsent(name, _ -> new Backend(name, backends::get, isolated));
    }

    public Stream<Backend> all() {
        return backends.values().stream();
    }

    public Stream<Backend> declared() {
        return all().filter(Backend::isDeclared);
    }

    /** Returns a backend after all that depend on it, directly or not, each before what it needs. */
    public List<Backend> dependentsFirst(Backend root) {
        List<Backend> dependents = declared()
                .filter(each -> !each.equals(root) && each.dependsOn(root.name()))
                .toList();
        // Whatever a backend needs, its dependents need too, so they have the larger count.
        ToLongFunction<Backend> needed = backend -> dependents.stream()
                .filter(other -> backend.dependsOn(other.name()))
                .count();
        return Stream.concat(
                        dependents.stream()
                                .sorted(Comparator.comparingLong(needed).reversed()),
                        Stream.of(root))
                .toList();
    }

    /** Returns the declared backend that a user means. It takes the lock. */
    public Backend named(String typed) {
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
}
