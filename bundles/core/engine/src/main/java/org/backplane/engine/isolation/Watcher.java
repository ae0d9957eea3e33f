package org.backplane.engine.isolation;

import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.runtime.Threads;

/**
 * Runs an action in the background after a change. Changes that come during a run share the next one, since each run may
 * start workers, and all backends may load at once. It is thread-safe.
 */
final class Watcher {
    private final Runnable action;
    private final AtomicInteger changes = new AtomicInteger();

    Watcher(Runnable action) {
        this.action = action;
    }

    void wake() {
        if (changes.getAndIncrement() == 0) {
            resettingOnFailure(() -> Threads.start("isolation", () -> resettingOnFailure(this::catchUp)));
        }
    }

    private void catchUp() {
        for (int seen = changes.get(); seen > 0; seen = changes.addAndGet(-seen)) {
            action.run();
        }
    }

    /** After a failure, the next change starts a run again. */
    private void resettingOnFailure(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            changes.set(0);
            throw e;
        }
    }
}
