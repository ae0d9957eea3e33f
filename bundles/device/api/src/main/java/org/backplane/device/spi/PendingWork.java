package org.backplane.device.spi;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The streams that may still be using one resource. It is thread-safe.
 *
 * <p>Queuing work costs no event and no allocation, since only the stream is noted. The price is paid on release, which
 * waits for all that those streams hold by then.
 */
public final class PendingWork {
    private final AtomicReference<List<Backlog>> streams = new AtomicReference<>(List.of());

    public PendingWork() {}

    void add(Backlog stream) {
        if (!streams.get().contains(stream)) {
            addNew(stream);
        }
    }

    private void addNew(Backlog stream) {
        streams.updateAndGet(known -> {
            List<Backlog> open = new ArrayList<>(known);
            open.removeIf(each -> each.hasEnded() || each.equals(stream));
            open.add(stream);
            return open;
        });
    }

    /** Waits until that work has ended, well or badly. A failure is left for the stream to report. */
    public void await() {
        streams.getAndSet(List.of()).forEach(Backlog::await);
    }
}
