package org.backplane.tests.soak;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/**
 * Notes every attempt, disturbance and failure with its time, and says which failures nothing excuses. It is
 * thread-safe.
 */
final class Referee {
    interface Action {
        void run() throws Exception;
    }

    /** One stretch of a disturbance. It lasts until it is closed. */
    static final class Window implements AutoCloseable {
        private final Disturbance kind;
        private final Set<String> backends;
        private final long start;
        private volatile OptionalLong end = OptionalLong.empty();

        private Window(Disturbance kind, Set<String> backends, long start) {
            this.kind = kind;
            this.backends = backends;
            this.start = start;
        }

        private boolean excuses(Failure failure, Excuse excuse) {
            return kind == excuse.kind()
                    && (excuse.backends().isEmpty() || !Collections.disjoint(backends, excuse.backends()))
                    && start <= failure.end()
                    && end.orElse(Long.MAX_VALUE) >= failure.start()
                    && excuse.form().test(failure.cause());
        }

        @Override
        public void close() {
            end = OptionalLong.of(System.nanoTime());
        }
    }

    record Failure(String what, long start, long end, Throwable cause, List<Excuse> excuses) {}

    private record Attempt(String what, long start, Thread thread) {}

    private final Queue<Window> windows = new ConcurrentLinkedQueue<>();
    private final Queue<Failure> failures = new ConcurrentLinkedQueue<>();
    private final Set<Attempt> running = ConcurrentHashMap.newKeySet();
    private final Map<String, LongAdder> counts = new ConcurrentSkipListMap<>();

    /** Runs an action, and returns whether it succeeded. A failure is judged when the round is over. */
    boolean attempt(String what, List<Excuse> excuses, Action action) {
        return attemptSince(System.nanoTime(), what, excuses, action);
    }

    /** Does as {@link #attempt}, for an action that sees the outcome of something that began earlier. */
    boolean attemptSince(long start, String what, List<Excuse> excuses, Action action) {
        Attempt attempt = new Attempt(what, start, Thread.currentThread());
        running.add(attempt);
        try {
            action.run();
            return true;
        } catch (Throwable e) {
            failed(what, attempt.start(), e, excuses);
            return false;
        } finally {
            running.remove(attempt);
        }
    }

    void failed(String what, long start, Throwable cause, List<Excuse> excuses) {
        failures.add(new Failure(what, start, System.nanoTime(), cause, excuses));
    }

    Window open(Disturbance kind, Set<String> backends) {
        return openSince(System.nanoTime(), kind, backends);
    }

    Window openSince(long start, Disturbance kind, Set<String> backends) {
        Window window = new Window(kind, backends, start);
        windows.add(window);
        return window;
    }

    /** Returns whether a backend has been in a departure at any moment from then until now. */
    boolean hasDeparted(String backend, long since) {
        return windows.stream()
                .anyMatch(window -> window.kind == Disturbance.DEPARTURE
                        && window.backends.contains(backend)
                        && window.end.orElse(Long.MAX_VALUE) >= since);
    }

    /** Returns the failures that nothing excuses, and begins anew. No attempt may be running. */
    List<Failure> judge() {
        List<Failure> faults = new ArrayList<>();
        for (Failure failure = failures.poll(); failure != null; failure = failures.poll()) {
            Optional<Disturbance> excusedBy = excuseOf(failure);
            if (excusedBy.isPresent()) {
                count("failures that were allowed: "
                        + excusedBy.get().name().toLowerCase(Locale.ROOT).replace('_', ' '));
            } else {
                faults.add(failure);
            }
        }
        if (faults.isEmpty()) {
            windows.clear();
        }
        return faults;
    }

    private Optional<Disturbance> excuseOf(Failure failure) {
        return failure.excuses().stream()
                .filter(excuse -> windows.stream().anyMatch(window -> window.excuses(failure, excuse)))
                .map(Excuse::kind)
                .findFirst();
    }

    /** Describes a failure, with the disturbances of its round in milliseconds from its start. */
    String describe(Failure failure) {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        out.printf("%s failed after %d ms: ", failure.what(), millis(failure.end() - failure.start()));
        failure.cause().printStackTrace(out);
        for (Window window : windows) {
            long end = window.end.orElse(System.nanoTime());
            out.printf(
                    "  from %6d to %6d ms: %s %s%n",
                    millis(window.start - failure.start()),
                    millis(end - failure.start()),
                    window.kind,
                    window.backends);
        }
        return text.toString();
    }

    private static long millis(long nanos) {
        return TimeUnit.NANOSECONDS.toMillis(nanos);
    }

    /** Returns what has been running for longer than this. */
    List<String> stuckFor(Duration limit) {
        return running.stream()
                .filter(attempt -> System.nanoTime() - attempt.start() > limit.toNanos())
                .map(attempt -> attempt.what() + " on " + attempt.thread())
                .toList();
    }

    void count(String what) {
        counts.computeIfAbsent(what, _ -> new LongAdder()).increment();
    }

    /** Returns the sum of the counts whose names begin so. */
    long total(String prefix) {
        return counts.entrySet().stream()
                .filter(count -> count.getKey().startsWith(prefix))
                .mapToLong(count -> count.getValue().sum())
                .sum();
    }

    void printCounts() {
        counts.forEach((what, count) -> System.out.printf("%,12d  %s%n", count.sum(), what));
    }
}
