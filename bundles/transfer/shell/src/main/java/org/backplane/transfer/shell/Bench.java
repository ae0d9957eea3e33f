package org.backplane.transfer.shell;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.Transfer;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;

/** One run of {@code transfer:bench}. It works in rounds, so that its memory does not grow with the bytes to move. */
final class Bench {
    static final long MOST_BYTES_PER_ROUND = 64L << 20;
    private static final int MOST_BLOCKS_PER_ROUND = 16_384;
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Duration BETWEEN_REPORTS = Duration.ofSeconds(1);

    record Outcome(long bytesPerSecond, boolean verified) {}

    /** A part of the source, and where it goes. */
    private record Block(long from, long to, long bytes) {}

    private final long total;
    private final long blockBytes;
    private final long roundBytes;
    private final Consumer<String> progress;
    private final MemorySegment source;
    private final MemorySegment target;

    Bench(long total, long blockBytes, Consumer<String> progress) {
        this.total = total;
        this.blockBytes = blockBytes;
        this.roundBytes =
                Math.min(total, blockBytes * Math.min(MOST_BLOCKS_PER_ROUND, MOST_BYTES_PER_ROUND / blockBytes));
        this.progress = progress;
        // Automatic, since after a timeout the transfer still has the memory, and an arena would refuse to close.
        this.source = Arena.ofAuto().allocate(roundBytes);
        this.target = Arena.ofAuto().allocate(roundBytes);
    }

    Outcome run(TransferAgents agents, AgentOptions options) throws InterruptedException, TimeoutException {
        fillSource();
        try (TransferAgent sender = agents.newAgent("bench-sender", options);
                TransferAgent receiver = agents.newAgent("bench-receiver", options)) {
            Region local = sender.register("blocks", source);
            receiver.register("blocks", target);
            RemoteRegion remote = sender.load(receiver.descriptor()).region("blocks");
            finish(sender.write(new Batch().add(local, 0, remote, 0, 1))); // Connects.
            return measure(sender, local, remote);
        }
    }

    private Outcome measure(TransferAgent sender, Region local, RemoteRegion remote)
            throws InterruptedException, TimeoutException {
        long nanos = 0;
        long reportedAt = System.nanoTime();
        boolean verified = true;
        for (long moved = 0; moved < total; ) {
            long bytes = Math.min(roundBytes, total - moved);
            List<Block> blocks = scatter(bytes, moved);
            target.fill((byte) 0);

            long start = System.nanoTime();
            Batch batch = new Batch();
            blocks.forEach(block -> batch.add(local, block.from(), remote, block.to(), block.bytes()));
            finish(sender.write(batch));
            nanos += System.nanoTime() - start;

            verified &= blocks.stream().allMatch(this::hasArrived);
            moved += bytes;
            if (moved < total && System.nanoTime() - reportedAt >= BETWEEN_REPORTS.toNanos()) {
                reportedAt = System.nanoTime();
                progress.accept(String.format(
                        Locale.ROOT, "%d%%: %,d bytes at %,.1f MB/s", 100 * moved / total, moved, 1e3 * moved / nanos));
            }
        }
        return new Outcome(Math.max(1, Math.round(1e9 * total / nanos)), verified);
    }

    @SuppressWarnings("ReachabilityFenceUsage") // The action refers to the memory until the write has ended.
    private void finish(Transfer write) throws InterruptedException, TimeoutException {
        try {
            write.await(PATIENCE);
        } catch (InterruptedException | TimeoutException e) {
            // Over shared memory it goes on writing after the receiver has closed.
            var _ = write.future().whenComplete((_, _) -> Reference.reachabilityFence(target));
            throw e;
        }
    }

    private void fillSource() {
        byte[] noise = new byte[(int) roundBytes];
        new SplittableRandom(1).nextBytes(noise);
        noise[0] |= 1; // Even a single byte differs from the cleared target.
        source.copyFrom(MemorySegment.ofArray(noise));
    }

    /** Shuffles the whole blocks. What is left over stays at the end. */
    private List<Block> scatter(long bytes, long seed) {
        List<Long> places = new ArrayList<>();
        for (long place = 0; place + blockBytes <= bytes; place += blockBytes) {
            places.add(place);
        }
        Collections.shuffle(places, new SplittableRandom(seed));
        List<Block> blocks = new ArrayList<>();
        places.forEach(to -> blocks.add(new Block(blocks.size() * blockBytes, to, blockBytes)));
        long whole = blocks.size() * blockBytes;
        blocks.add(new Block(whole, whole, bytes - whole));
        return blocks;
    }

    private boolean hasArrived(Block block) {
        return source.asSlice(block.from(), block.bytes()).mismatch(target.asSlice(block.to(), block.bytes())) < 0;
    }
}
