package org.backplane.module.tvmffi.call;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/**
 * Releases what Java has passed to native code, once native code has dropped its last reference.
 *
 * <p>This polls, and no deleter calls back into Java. Deleters also run from C++ static destructors as the process
 * exits, when an upcall would crash it.
 */
public final class DeferredReleases {
    private static final long FIRST_PAUSE_MILLIS = 5;
    private static final long LONGEST_PAUSE_MILLIS = 1000;
    private static final int FIRST_SWEEP = 16;

    interface Release {
        /** Returns whether native code has let go. It runs under the lock, so it may only read memory. */
        boolean isDue();

        void run();
    }

    private final Map<Long, Release> open = new HashMap<>();
    private int sweepAt = FIRST_SWEEP;
    private boolean watched;

    /** Adds or changes the release of an address. The function gets the present one, if there is one. */
    void defer(long address, UnaryOperator<@Nullable Release> change) {
        boolean crowded;
        synchronized (this) {
            open.compute(address, (_, present) -> change.apply(present));
            crowded = open.size() >= sweepAt;
            if (!watched) {
                watched = true;
                DaemonThreads.start("module releases", this::watch);
            }
        }
        if (crowded) {
            sweep();
        }
    }

    /** Shows each waiting release to a visitor, under the lock. */
    synchronized void visit(Consumer<Release> visitor) {
        open.values().forEach(visitor);
    }

    /** Runs the releases that are due, and then those that have become due by that. */
    public void sweep() {
        for (List<Release> returned = takeDue(); !returned.isEmpty(); returned = takeDue()) {
            for (Release deferred : returned) {
                try {
                    deferred.run();
                } catch (RuntimeException e) {
                    Log.get().log(Level.WARNING, "releasing what a kernel had kept failed", e);
                }
            }
        }
    }

    private synchronized List<Release> takeDue() {
        List<Release> returned = new ArrayList<>();
        for (Iterator<Release> each = open.values().iterator(); each.hasNext(); ) {
            Release deferred = each.next();
            if (deferred.isDue()) {
                returned.add(deferred);
                each.remove();
            }
        }
        sweepAt = Math.max(FIRST_SWEEP, 2 * open.size());
        return returned;
    }

    private void watch() {
        for (long pause = FIRST_PAUSE_MILLIS; stillWatching(); pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                Thread.sleep(pause);
            } catch (InterruptedException _) {
                // This thread ends only when no release is waiting.
            }
            sweep();
        }
    }

    private synchronized boolean stillWatching() {
        watched = !open.isEmpty();
        return watched;
    }
}
