package org.backplane.engine.probe;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.backplane.engine.generation.LoadStep;

/**
 * Lets the kernels that arrive while another is being probed share one child JVM, whose start is most of a probe's cost.
 * A shared child can only pass a library. Every other verdict comes from a child that has loaded that library alone.
 */
final class ProbeBatches {
    /** How long one child keeps the next batch waiting. */
    private static final Duration TURN = Duration.ofSeconds(2);

    /** Starts child JVMs. */
    interface Children {
        Verdict runAlone(ProbeRequest request) throws InterruptedException;

        /** Returns the verdicts of the requests before the first that did not pass with no finding. */
        List<Verdict> runTogether(List<ProbeRequest> requests) throws InterruptedException;
    }

    private record Batch(List<ProbeRequest> requests, CompletableFuture<List<Verdict>> passed) {}

    private final Children children;
    private final Semaphore turn = new Semaphore(1, true);
    /** The batches that have not started, by what their child loads first. */
    private final Map<List<LoadStep>, Batch> open = new HashMap<>();

    ProbeBatches(Children children) {
        this.children = children;
    }

    /** Returns whether a request runs no backend's code, and leaves the child as it has found it. */
    static boolean canShare(ProbeRequest request) {
        return request.unload()
                && request.steps().stream().allMatch(step -> step.provider().isEmpty());
    }

    /** The thread that opens a batch runs it. */
    Verdict run(ProbeRequest request) throws InterruptedException {
        List<LoadStep> needs = request.steps().subList(0, request.steps().size() - 1);
        Batch batch;
        int position;
        synchronized (open) {
            batch = open.computeIfAbsent(needs, _ -> new Batch(new ArrayList<>(), new CompletableFuture<>()));
            position = batch.requests().size();
            batch.requests().add(request);
        }
        try {
            if (position == 0) {
                awaitTurn(needs, batch);
                if (batch.requests().size() == 1) {
                    return children.runAlone(request);
                }
                batch.passed().complete(children.runTogether(batch.requests()));
            }
            List<Verdict> passed = batch.passed().get();
            return position < passed.size() ? passed.get(position) : children.runAlone(request);
        } catch (ExecutionException neverFails) {
            throw new IllegalStateException(neverFails);
        } finally {
            if (position == 0) {
                batch.passed().complete(List.of());
            }
        }
    }

    private void awaitTurn(List<LoadStep> needs, Batch batch) throws InterruptedException {
        try {
            turn.acquire();
        } finally {
            synchronized (open) {
                open.remove(needs);
            }
        }
        var _ = batch.passed()
                .copy()
                .completeOnTimeout(List.of(), TURN.toMillis(), TimeUnit.MILLISECONDS)
                .thenRun(turn::release);
    }
}
