package org.backplane.monitor;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.backplane.runtime.CallStatistics;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;

/** The call statistics, which are on while this service is registered. It is thread-safe. */
final class Statistics implements CallStatistics {
    private record Key(String target, String method) {}

    private final BundleContext context;
    private final Map<Key, MethodStatistics> methods = new ConcurrentHashMap<>();
    private volatile Consumer<MethodStatistics> onFirstCall = _ -> {};
    private volatile @Nullable ServiceRegistration<CallStatistics> registration;

    Statistics(BundleContext context) {
        this.context = context;
    }

    /** The listener runs on a caller's thread, and may be told of one method several times. */
    void onFirstCall(Consumer<MethodStatistics> listener) {
        onFirstCall = listener;
    }

    @Override
    public Recorder recorder(String target, String method) {
        return methods.computeIfAbsent(
                new Key(target, method), _ -> new MethodStatistics(target, method, each -> onFirstCall.accept(each)));
    }

    boolean isOn() {
        return registration != null;
    }

    /** Switching off keeps the figures. */
    synchronized void setOn(boolean on) {
        ServiceRegistration<CallStatistics> current = registration;
        if (on && current == null) {
            registration = context.registerService(CallStatistics.class, this, null);
        } else if (!on && current != null) {
            registration = null;
            current.unregister();
        }
    }

    void reset() {
        methods.values().forEach(MethodStatistics::reset);
    }

    /** Returns the methods that have been called, by target and name. */
    List<MethodStatistics.Summary> summaries() {
        return methods.values().stream()
                .map(MethodStatistics::summary)
                .filter(summary -> summary.calls() > 0)
                .sorted(Comparator.comparing(MethodStatistics.Summary::target)
                        .thenComparing(MethodStatistics.Summary::method))
                .toList();
    }
}
