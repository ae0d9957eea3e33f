package org.backplane.collective.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.BackplaneException;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.spi.Operation;
import org.backplane.collective.spi.RankDriver;
import org.backplane.device.spi.HostTasks;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.Submission;

/** One rank. It numbers operations as they are queued, so that they match even when they run on several streams. */
final class HostRank implements RankDriver {
    private final HostTasks tasks;
    private final Rendezvous rendezvous;
    private final int rank;
    private final Map<Rendezvous.Route, Long> queued = new HashMap<>();

    HostRank(HostTasks tasks, Rendezvous rendezvous, int rank) {
        this.tasks = tasks;
        this.rendezvous = rendezvous;
        this.rank = rank;
    }

    @Override
    public boolean supports(DataType type, Reduction reduction) {
        return true;
    }

    @Override
    public boolean knowsFloat8() {
        return true;
    }

    @Override
    public boolean knowsAverage() {
        return true;
    }

    @Override
    public void enqueue(Submission work, Operation operation) {
        enqueueGroup(work, List.of(operation));
    }

    @Override
    public void enqueueGroup(Submission work, List<Operation> operations) {
        // An operation takes its number only if it was queued.
        Map<Rendezvous.Route, Long> next = new HashMap<>();
        List<Rendezvous.Part> parts = new ArrayList<>();
        for (Operation operation : operations) {
            Rendezvous.Route route = routeOf(operation);
            long number = next.getOrDefault(route, queued.getOrDefault(route, 0L));
            parts.add(new Rendezvous.Part(new Rendezvous.Key(route, number), operation));
            next.put(route, number + 1);
        }
        tasks.enqueue(work, () -> rendezvous.meet(rank, parts));
        queued.putAll(next);
    }

    private Rendezvous.Route routeOf(Operation operation) {
        return switch (operation.kind()) {
            case SEND -> new Rendezvous.Route(rank, operation.rank());
            case RECEIVE -> new Rendezvous.Route(operation.rank(), rank);
            default -> Rendezvous.Route.ALL;
        };
    }

    @Override
    public Optional<BackplaneException> asyncError() {
        return rendezvous.failure();
    }

    @Override
    public boolean abort(PendingWork work) {
        rendezvous.fail("rank " + rank + " was aborted");
        return true;
    }

    @Override
    public void destroy(PendingWork work) {
        rendezvous.leave(rank);
    }
}
