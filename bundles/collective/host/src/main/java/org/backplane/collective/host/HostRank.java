package org.backplane.collective.host;

import java.util.HashMap;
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
    private final Group group;
    private final int rank;
    private final Map<Group.Route, Long> queued = new HashMap<>();

    HostRank(HostTasks tasks, Group group, int rank) {
        this.tasks = tasks;
        this.group = group;
        this.rank = rank;
    }

    @Override
    public boolean supports(DataType type, Reduction reduction) {
        return true;
    }

    @Override
    public void enqueue(Submission work, Operation operation) {
        Group.Route route = switch (operation.kind()) {
            case SEND -> new Group.Route(rank, operation.rank());
            case RECEIVE -> new Group.Route(operation.rank(), rank);
            default -> Group.Route.ALL;
        };
        long number = queued.getOrDefault(route, 0L);
        tasks.enqueue(work, () -> group.meet(route, number, rank, operation));
        queued.put(route, number + 1);
    }

    @Override
    public Optional<BackplaneException> asyncError() {
        return group.failure();
    }

    @Override
    public boolean abort(PendingWork work) {
        group.fail("rank " + rank + " was aborted");
        return true;
    }

    @Override
    public void destroy(PendingWork work) {
        work.await();
        group.leave(rank);
    }
}
