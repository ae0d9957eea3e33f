package org.backplane.monitor;

import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;
import org.backplane.runtime.CallStatistics;
import org.jspecify.annotations.Nullable;

/** The calls of one backend's method or one module's function. Recording takes no lock and allocates nothing. */
final class MethodStatistics implements CallStatistics.Recorder {
    /** One row of {@code backend:stats}. Its components' names are JSON fields that scripts rely on. */
    record Summary(String target, String method, long calls, long failures, long p50Nanos, long p99Nanos) {}

    /** A longer call counts as this long in the percentiles. */
    private static final long MAX_NANOS = Duration.ofHours(1).toNanos();

    private static final int SIGNIFICANT_DIGITS = 2;

    /** What has been recorded since the last reset. */
    private record Tally(AtomicHistogram latencies, LongAdder failures, LongAdder nanos) {
        Tally() {
            this(new AtomicHistogram(MAX_NANOS, SIGNIFICANT_DIGITS), new LongAdder(), new LongAdder());
        }
    }

    private final String target;
    private final String method;
    private final Consumer<MethodStatistics> onFirstCall;
    /** Made by the first call, since most methods are never called and a histogram takes 37 kB. */
    private volatile @Nullable Tally tally;

    MethodStatistics(String target, String method, Consumer<MethodStatistics> onFirstCall) {
        this.target = target;
        this.method = method;
        this.onFirstCall = onFirstCall;
    }

    @Override
    public void record(long nanos, boolean failed) {
        Tally current = tally;
        if (current == null) {
            current = startTally();
            onFirstCall.accept(this);
        }
        current.latencies().recordValue(Math.clamp(nanos, 0, MAX_NANOS));
        current.nanos().add(nanos);
        if (failed) {
            current.failures().increment();
        }
    }

    private synchronized Tally startTally() {
        Tally current = tally;
        if (current == null) {
            current = new Tally();
            tally = current;
        }
        return current;
    }

    synchronized void reset() {
        tally = null;
    }

    String target() {
        return target;
    }

    String method() {
        return method;
    }

    long totalNanos() {
        Tally current = tally;
        return current == null ? 0 : current.nanos().sum();
    }

    Summary summary() {
        Tally current = tally;
        if (current == null) {
            return new Summary(target, method, 0, 0, 0, 0);
        }
        // In the reverse order of recording, so that there are never more failures than calls.
        long failures = current.failures().sum();
        Histogram latencies = current.latencies();
        return new Summary(
                target,
                method,
                latencies.getTotalCount(),
                failures,
                latencies.getValueAtPercentile(50),
                latencies.getValueAtPercentile(99));
    }
}
