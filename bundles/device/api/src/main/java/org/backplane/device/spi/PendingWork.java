package org.backplane.device.spi;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The streams that may still be using one resource. It is thread-safe.
 *
 * <p>Queuing work costs no event and no allocation, since only the stream is noted. The price is paid on release, which
 * waits for all that such a stream holds by then, unless it was synchronized since.
 */
public final class PendingWork {
    /** A stream, and the number of the first wait for it that covers the resource's latest use. */
    private record Use(StreamSynchronizer stream, AtomicLong coveredBy) {}

    private final AtomicReference<Use[]> uses = new AtomicReference<>(new Use[0]);

    public PendingWork() {}

    /** Notes work that has just been queued. */
    void add(StreamSynchronizer stream) {
        long wait = stream.nextWait();
        for (Use use : uses.get()) {
            if (use.stream().equals(stream)) {
                if (use.coveredBy().get() < wait) {
                    use.coveredBy().accumulateAndGet(wait, Math::max);
                }
                return;
            }
        }
        addNew(new Use(stream, new AtomicLong(wait)));
    }

    private void addNew(Use use) {
        uses.updateAndGet(known -> {
            List<Use> open = new ArrayList<>(List.of(known));
            open.removeIf(each -> each.stream().hasEnded());
            open.add(use);
            return open.toArray(Use[]::new);
        });
    }

    /** Waits until that work has ended, well or badly. A failure is left for the stream to report. */
    public void await() {
        awaitExcept(null);
    }

    /** As {@link #await}, for a release that is itself queued behind the work of one stream. */
    void awaitExcept(@Nullable StreamSynchronizer queued) {
        for (Use use : uses.get()) {
            if (!use.stream().equals(queued)
                    && !use.stream().hasFinished(use.coveredBy().get())) {
                use.stream().awaitQuietly();
            }
        }
    }

    /**
     * Drops that work, with all else that its streams hold, and has each stream report so.
     *
     * @return false if the vendor cannot
     */
    public boolean abort() {
        boolean dropped = true;
        for (Use use : uses.get()) {
            if (!use.stream().hasFinished(use.coveredBy().get())) {
                dropped &= use.stream().abort();
            }
        }
        return dropped;
    }
}
