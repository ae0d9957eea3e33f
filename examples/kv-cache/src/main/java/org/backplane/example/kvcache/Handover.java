package org.backplane.example.kvcache;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.backplane.api.BackendResolver;
import org.backplane.api.Requirement;
import org.backplane.command.Result;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.Notification;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;

/** What the two processes share. */
record Handover(int pages, long bytes, String checksum) {
    static final Duration PATIENCE = Duration.ofMinutes(1);

    static Handover of(PagedCache cache, List<Integer> pageTable) {
        int pages = PagedCache.LAYERS * pageTable.size();
        return new Handover(pages, (long) pages * PagedCache.PAGE_BYTES, cache.checksum(pageTable));
    }

    static TransferAgent newAgent(BackendResolver resolver, String name) {
        return resolver.resolve(TransferAgents.class, Requirement.any().features(TransferAgents.OTHER_PROCESSES))
                .newAgent(name, AgentOptions.defaults().withNetworkInterface("lo"));
    }

    static Notification next(TransferAgent agent, String otherCommand) throws InterruptedException, TimeoutException {
        List<Notification> arrived = agent.awaitNotifications(PATIENCE);
        if (arrived.isEmpty()) {
            throw silence(otherCommand);
        }
        return arrived.getFirst();
    }

    static TimeoutException silence(String otherCommand) {
        return new TimeoutException("nothing came for a minute: run " + otherCommand + " with the same FILE");
    }

    Result toResult(String verb) {
        return new Result(this, "%s %d pages, %d bytes, checksum %s".formatted(verb, pages, bytes, checksum));
    }
}
