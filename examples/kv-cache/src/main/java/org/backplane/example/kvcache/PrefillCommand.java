package org.backplane.example.kvcache;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.backplane.api.BackendResolver;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Peer;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.TransferAgent;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code kvcache:prefill}: computes one sequence's cache, and writes it into the pages that decode names. */
@Component
public final class PrefillCommand implements Command {
    private final BackendResolver resolver;

    @Activate
    public PrefillCommand(@Reference BackendResolver resolver) {
        this.resolver = resolver;
    }

    @Override
    public Usage usage() {
        return new Usage(
                "kvcache:prefill",
                "Leave a descriptor in a new file, and hand a paged cache to kvcache:decode",
                List.of(),
                List.of(Usage.Operand.required("FILE")));
    }

    @Override
    public Result run(Arguments arguments) throws IOException, InterruptedException, TimeoutException {
        Path file = arguments.path("FILE");
        try (TransferAgent agent = Handover.newAgent(resolver, "prefill")) {
            PagedCache cache = new PagedCache();
            List<Region> layers = cache.registerWith(agent);
            Request request = awaitRequest(agent, file);

            List<Integer> pageTable = PagedCache.allocate(request.pageTable().size());
            cache.compute(pageTable);
            Handover handover = Handover.of(cache, pageTable);

            Peer decode = agent.load(request.descriptor());
            Batch batch = new Batch().notifying(handover.checksum().getBytes(UTF_8));
            for (int layer = 0; layer < PagedCache.LAYERS; layer++) {
                RemoteRegion theirs = decode.region(PagedCache.regionName(layer));
                for (int index = 0; index < pageTable.size(); index++) {
                    batch.add(
                            layers.get(layer),
                            PagedCache.offset(pageTable.get(index)),
                            theirs,
                            PagedCache.offset(request.pageTable().get(index)),
                            PagedCache.PAGE_BYTES);
                }
            }
            agent.write(batch).await(Handover.PATIENCE);
            return handover.toResult("sent");
        }
    }

    /** The file stands for the directory service of a real deployment. */
    private static Request awaitRequest(TransferAgent agent, Path file)
            throws IOException, InterruptedException, TimeoutException {
        if (Files.exists(file)) {
            throw new IOException(file + " exists: remove it, or name another file");
        }
        byte[] descriptor = agent.descriptor();
        // It appears whole, and only this user can read it.
        Files.move(Files.write(Files.createTempFile(file.getParent(), "prefill", null), descriptor), file);
        try {
            return Request.parse(Handover.next(agent, "kvcache:decode").text());
        } finally {
            Files.deleteIfExists(file);
        }
    }
}
