package org.backplane.module.tvmffi;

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
 * What native code still refers to after the call that lent it, and what to do once it has let go.
 *
 * <p>This polls, and no deleter calls back into Java. Deleters also run from C++ static destructors as the process
 * exits, when an upcall would crash it.
 */
final class Loans {
    private static final long FIRST_PAUSE_MILLIS = 5;
    private static final long LONGEST_PAUSE_MILLIS = 1000;
    private static final int FIRST_SWEEP = 16;

    interface Loan {
        /** Is asked under the lock, so it only reads memory. */
        boolean isReturned();

        void settle();
    }

    private final Map<Long, Loan> open = new HashMap<>();
    private int sweepAt = FIRST_SWEEP;
    private boolean watched;

    /** Opens or changes the loan of an address. The function gets the present one, if there is one. */
    void lend(long address, UnaryOperator<@Nullable Loan> change) {
        boolean crowded;
        synchronized (this) {
            open.compute(address, (_, present) -> change.apply(present));
            crowded = open.size() >= sweepAt;
            if (!watched) {
                watched = true;
                DaemonThreads.start("module loans", this::watch);
            }
        }
        if (crowded) {
            sweep();
        }
    }

    /** Shows each open loan to a visitor, under the lock. */
    synchronized void visit(Consumer<Loan> visitor) {
        open.values().forEach(visitor);
    }

    /** Settles those that are returned, and then those that this has freed. */
    void sweep() {
        for (List<Loan> returned = takeReturned(); !returned.isEmpty(); returned = takeReturned()) {
            for (Loan loan : returned) {
                try {
                    loan.settle();
                } catch (RuntimeException e) {
                    Log.get().log(Level.WARNING, "releasing what a kernel had kept failed", e);
                }
            }
        }
    }

    private synchronized List<Loan> takeReturned() {
        List<Loan> returned = new ArrayList<>();
        for (Iterator<Loan> each = open.values().iterator(); each.hasNext(); ) {
            Loan loan = each.next();
            if (loan.isReturned()) {
                returned.add(loan);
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
                // Only the loans' return ends this thread.
            }
            sweep();
        }
    }

    private synchronized boolean stillWatching() {
        watched = !open.isEmpty();
        return watched;
    }
}
