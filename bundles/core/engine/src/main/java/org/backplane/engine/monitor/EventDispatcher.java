package org.backplane.engine.monitor;

import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendListener;
import org.backplane.engine.container.BackendListeners;
import org.backplane.runtime.Log;
import org.backplane.runtime.Threads;
import org.backplane.spi.DaemonThreads;

/** Delivers events to {@link BackendListener} services, in order, on a thread that exists only while there are some. */
public final class EventDispatcher {
    private final BackendListeners listeners;
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> DaemonThreads.create("events", Threads.STACK, task),
            new ThreadPoolExecutor.DiscardPolicy());

    public EventDispatcher(BackendListeners listeners) {
        this.listeners = listeners;
    }

    public void post(BackendEvent event) {
        List<BackendListener> present = listeners.current();
        if (!present.isEmpty()) {
            thread.execute(() -> present.forEach(listener -> deliver(listener, event)));
        }
    }

    /** Reports a fail-over on the thread for events, since the caller holds the registry's lock. */
    public void failedOver(String contract, String from, String to) {
        if (Trace.wantsFailOvers()) {
            thread.execute(() -> Trace.failOver(contract, from, to));
        }
    }

    private void deliver(BackendListener listener, BackendEvent event) {
        try {
            if (listeners.current().contains(listener)) {
                listener.changed(event);
            }
        } catch (RuntimeException | LinkageError e) {
            Log.get().log(System.Logger.Level.WARNING, "a BackendListener failed on " + event, e);
        }
    }

    public void close() {
        thread.shutdown();
    }
}
