package org.backplane.engine.select;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Knows whether the container is still starting bundles of backends, so that a stateful contract does not settle on
 * whichever came first. It is thread-safe.
 *
 * <p>No event says that a start-up is over, since launchers and features start bundles long after the framework has
 * started. So it counts as going on while a backend's bundle is installed and has never declared itself, and each
 * bundle's start follows the last within the grace period.
 *
 * <p>Most callers simply wait for that to end. The thread that starts the bundles cannot, as when a component's activation
 * makes the call. It gets the best backend so far, and the contract moves up to a better one among the latecomers.
 */
public final class StartUpWindow {
    private final Supplier<Duration> grace;

    /** The ids of the backends' bundles that have not declared themselves yet. */
    private final Set<Long> awaited = new HashSet<>();

    private final List<Set<Long>> latecomers = new ArrayList<>();
    private long lastStart = System.nanoTime();
    private long startingThread = Thread.currentThread().threadId();

    public StartUpWindow(Supplier<Duration> grace) {
        this.grace = grace;
    }

    /** Notes a bundle that will declare a backend once it starts. */
    public synchronized void installed(long bundleId) {
        awaited.add(bundleId);
    }

    public synchronized void starting(long bundleId, boolean frameworkIsStarting) {
        if (!frameworkIsStarting && nanosLeft() == 0) {
            latecomers.clear();
        }
        if (awaited.contains(bundleId)) {
            latecomers.forEach(ids -> ids.add(bundleId));
        }
        lastStart = System.nanoTime();
        startingThread = Thread.currentThread().threadId();
    }

    /** Notes that a bundle has declared its backend or has gone, and returns whether that ends the start-up. */
    public synchronized boolean settled(long bundleId) {
        boolean ended = awaited.remove(bundleId) && awaited.isEmpty();
        if (ended) {
            latecomers.clear();
        }
        return ended;
    }

    synchronized boolean isGoingOn() {
        return nanosLeft() > 0;
    }

    /** Returns how much longer the current thread should wait. The one that starts the bundles never does. */
    synchronized long nanosToWait() {
        return Thread.currentThread().threadId() == startingThread ? 0 : nanosLeft();
    }

    /** Returns a set that gets the id of each backend's bundle that starts in the rest of this start-up. */
    synchronized Set<Long> watchLatecomers() {
        Set<Long> ids = ConcurrentHashMap.newKeySet();
        if (!awaited.isEmpty()) {
            latecomers.add(ids);
            if (Thread.currentThread().threadId() == startingThread) {
                lastStart = System.nanoTime(); // Its call may have waited for a probe, and that was no pause.
            }
        }
        return ids;
    }

    private long nanosLeft() {
        return awaited.isEmpty() ? 0 : Math.max(0, lastStart + grace.get().toNanos() - System.nanoTime());
    }
}
