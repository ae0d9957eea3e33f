package org.backplane.example.kvcache;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.backplane.api.BackendResolver;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.transfer.Peer;
import org.backplane.transfer.TransferAgent;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code kvcache:decode}: sets pages aside for one sequence, and has prefill fill them. */
@Component
public final class DecodeCommand implements Command {
    private static final int SEQUENCE_PAGES = 96;

    private final BackendResolver resolver;

    @Activate
    public DecodeCommand(@Reference BackendResolver resolver) {
        this.resolver = resolver;
    }

    @Override
    public Usage usage() {
        return new Usage(
                "kvcache:decode",
                "Take a paged cache from the kvcache:prefill that wrote this file",
                List.of(),
                List.of(Usage.Operand.required("FILE")));
    }

    @Override
    public Result run(Arguments arguments) throws IOException, InterruptedException, TimeoutException {
        try (TransferAgent agent = Handover.newAgent(resolver, "decode")) {
            PagedCache cache = new PagedCache();
            cache.registerWith(agent);
            List<Integer> pageTable = PagedCache.allocate(SEQUENCE_PAGES);

            Peer prefill = agent.load(awaitFile(arguments.path("FILE")));
            agent.send(prefill.name(), Request.of(pageTable, agent.descriptor()).toMessage());

            // The notification follows the data, so the pages are filled when it comes.
            String sent = Handover.next(agent, "kvcache:prefill").text();
            Handover handover = Handover.of(cache, pageTable);
            if (!handover.checksum().equals(sent)) {
                throw new IOException(
                        "prefill sent the checksum " + sent + ", and the pages have " + handover.checksum());
            }
            return handover.toResult("received");
        }
    }

    private static byte[] awaitFile(Path file) throws IOException, InterruptedException, TimeoutException {
        long start = System.nanoTime();
        while (!Files.exists(file)) {
            if (System.nanoTime() - start > Handover.PATIENCE.toNanos()) {
                throw Handover.silence("kvcache:prefill");
            }
            Thread.sleep(Duration.ofMillis(50));
        }
        return Files.readAllBytes(file);
    }
}
