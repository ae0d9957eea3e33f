package org.backplane.resolver;

import org.backplane.engine.Engine;
import org.backplane.runtime.CallStatistics;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;
import org.osgi.util.tracker.ServiceTracker;

/** Tells the engine of the {@link CallStatistics} service, which is there only while statistics are switched on. */
final class StatisticsTracker extends ServiceTracker<CallStatistics, CallStatistics> {
    private final Engine engine;

    StatisticsTracker(BundleContext context, Engine engine) {
        super(context, CallStatistics.class, null);
        this.engine = engine;
    }

    @Override
    public CallStatistics addingService(ServiceReference<CallStatistics> reference) {
        CallStatistics statistics = super.addingService(reference);
        engine.recordCalls(statistics);
        return statistics;
    }

    @Override
    public void removedService(ServiceReference<CallStatistics> reference, CallStatistics statistics) {
        engine.recordCalls(getService());
        super.removedService(reference, statistics);
    }
}
