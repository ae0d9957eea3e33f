package org.backplane.resolver;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendListener;
import org.backplane.runtime.Log;
import org.backplane.runtime.Threads;
import org.backplane.spi.DaemonThreads;
import org.osgi.framework.BundleContext;
import org.osgi.util.tracker.ServiceTracker;

/** Delivers events to {@link BackendListener} services, in order, on a thread that exists only while there are some. */
final class Events {
    private final ServiceTracker<BackendListener, BackendListener> listeners;
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> DaemonThreads.create("events", Threads.STACK, task),
            new ThreadPoolExecutor.DiscardPolicy());

    Events(BundleContext context) {
        listeners = new ServiceTracker<>(context, BackendListener.class, null);
        listeners.open();
    }

    void post(BackendEvent event) {
        BackendListener[] present = listeners.getServices(new BackendListener[0]);
        if (present.length > 0) {
            thread.execute(() -> Stream.of(present).forEach(listener -> deliver(listener, event)));
        }
    }

    /** Reports a fail-over from here, since its finder holds the registry's lock. */
    void failedOver(String contract, String from, String to) {
        if (Trace.wantsFailOvers()) {
            thread.execute(() -> Trace.failOver(contract, from, to));
        }
    }

    private void deliver(BackendListener listener, BackendEvent event) {
        try {
            if (listeners.getTracked().containsValue(listener)) {
                listener.changed(event);
            }
        } catch (RuntimeException | LinkageError e) {
            Log.get().log(System.Logger.Level.WARNING, "a BackendListener failed on " + event, e);
        }
    }

    void close() {
        thread.shutdown();
        listeners.close();
    }
}
