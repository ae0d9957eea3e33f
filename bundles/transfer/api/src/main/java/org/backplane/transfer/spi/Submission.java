package org.backplane.transfer.spi;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Supplier;
import org.backplane.spi.Hold;
import org.backplane.transfer.Batch;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferException;
import org.jspecify.annotations.Nullable;

/** A batch that has passed its checks, and all that it holds until it has ended. One thread at a time uses it. */
final class Submission {
    private static final String ONE_KIND =
            "a batch has one peer or only files, and one kind of memory on each side: split it";

    private record FileSpan(Memory memory, long offset, FileMemory file, long fileOffset, long bytes) {}

    private final Engine.Direction direction;
    private final Endpoint endpoint;
    private final IdentityHashMap<Region, Hold<CheckedRegion>> holds = new IdentityHashMap<>(2);
    private @Nullable Hold<Link> link;
    private @Nullable Supplier<Engine.Operation> starter;
    private String target = "";
    private long bytes;

    private Submission(Engine.Direction direction, Endpoint endpoint) {
        this.direction = direction;
        this.endpoint = endpoint;
    }

    static Submission of(Engine.Direction direction, Batch batch, Endpoint endpoint, Peers peers) {
        Submission submission = new Submission(direction, endpoint);
        List<Batch.Range> ranges = batch.ranges();
        byte[] notification = batch.notification().map(Submission::sendable).orElse(null);
        try {
            if (!ranges.isEmpty() && ranges.getFirst().target() instanceof RemoteRegion first) {
                submission.toPeer(peers.hold(first.peer()), first, ranges, notification);
            } else if (notification != null) {
                throw new IllegalArgumentException(
                        "the batch has no range of a peer, so nobody would be notified: use send() for that");
            } else if (!ranges.isEmpty()) {
                submission.toFiles(ranges);
            }
        } catch (RuntimeException | Error e) {
            submission.release();
            throw e;
        }
        return submission;
    }

    static byte[] sendable(byte[] notification) {
        if (notification.length > TransferAgent.MAX_NOTIFICATION_BYTES) {
            throw new IllegalArgumentException(
                    "a notification has at most %d bytes, and this has %d: transfer them as data"
                            .formatted(TransferAgent.MAX_NOTIFICATION_BYTES, notification.length));
        }
        return notification;
    }

    private void toPeer(Hold<Link> held, RemoteRegion first, List<Batch.Range> ranges, byte @Nullable [] notification) {
        link = held;
        target = first.peer();
        List<Engine.Span> spans = new ArrayList<>(ranges.size());
        Batch.Range checked = ranges.getFirst();
        Memory local = local(checked);
        MemoryKind localKind = local.kind();
        RemoteRegion remote = remote(checked, first, held.get());
        for (Batch.Range range : ranges) {
            // Most ranges are in the regions of the one before, which need no second check.
            if (!range.local().equals(checked.local()) || !range.target().equals(checked.target())) {
                checked = range;
                local = local(range);
                remote = remote(range, first, held.get());
                if (local.kind() != localKind) {
                    throw new IllegalArgumentException(ONE_KIND);
                }
            }
            spans.add(new Engine.Span(local, range.localOffset(), remote, range.targetOffset(), range.bytes()));
            bytes += range.bytes();
        }
        starter = () -> held.get().connection().start(direction, spans, notification);
    }

    private static RemoteRegion remote(Batch.Range range, RemoteRegion first, Link peer) {
        if (!(range.target() instanceof RemoteRegion remote)
                || !remote.peer().equals(first.peer())
                || remote.kind() != first.kind()) {
            throw new IllegalArgumentException(ONE_KIND);
        }
        if (!peer.has(remote)) {
            throw new IllegalArgumentException(
                    "region '%s' is not in the loaded descriptor of peer '%s': take it from the latest load()"
                            .formatted(remote.name(), remote.peer()));
        }
        return remote;
    }

    private void toFiles(List<Batch.Range> ranges) {
        List<FileSpan> spans = new ArrayList<>(ranges.size());
        for (Batch.Range range : ranges) {
            if (!(range.target() instanceof Region region)) {
                throw new IllegalArgumentException(ONE_KIND);
            }
            CheckedRegion held = hold(region);
            if (!(held.memory() instanceof FileMemory file)) {
                throw new IllegalArgumentException(
                        "the target '%s' is this agent's own memory: use a peer's region, or a file"
                                .formatted(held.name()));
            }
            target = spans.isEmpty() ? held.name() : target;
            spans.add(new FileSpan(local(range), range.localOffset(), file, range.targetOffset(), range.bytes()));
            bytes += range.bytes();
        }
        starter =
                () -> Background.copy(direction == Engine.Direction.READ ? () -> restore(spans) : () -> offload(spans));
    }

    private static void restore(List<FileSpan> spans) {
        spans.forEach(span -> span.file().copy(span.fileOffset(), span.memory(), span.offset(), span.bytes()));
    }

    private static void offload(List<FileSpan> spans) {
        spans.forEach(span -> span.memory().copy(span.offset(), span.file(), span.fileOffset(), span.bytes()));
        spans.stream().map(FileSpan::file).distinct().forEach(FileMemory::force);
    }

    private Memory local(Batch.Range range) {
        CheckedRegion region = hold(range.local());
        if (region.kind() == MemoryKind.FILE) {
            throw new IllegalArgumentException(
                    "region '%s' is a file, which can only be the target: give memory first".formatted(region.name()));
        }
        return region.memory();
    }

    private CheckedRegion hold(Region region) {
        CheckedRegion held = holds.computeIfAbsent(region, handle -> Hold.on(handle, CheckedRegion.class))
                .get();
        held.requireOf(endpoint);
        return held;
    }

    long bytes() {
        return bytes;
    }

    Engine.Operation start() {
        return starter == null ? Engine.Operation.DONE : starter.get();
    }

    TransferException failure(RuntimeException cause) {
        if (link != null) {
            link.get().markFailed();
        }
        return new TransferException(target, this + " failed: " + cause.getMessage(), cause);
    }

    /** Lets go of the connection, and then of the regions, whose end may be the agent's. */
    void release() {
        starter = null; // A transfer that is kept does not keep its ranges, which may be many.
        try {
            if (link != null) {
                link.close();
            }
        } finally {
            holds.values().forEach(Hold::close);
            holds.clear();
        }
    }

    @Override
    public String toString() {
        return (direction == Engine.Direction.READ ? "reading %d bytes from %s '%s'" : "writing %d bytes to %s '%s'")
                .formatted(bytes, link == null ? "file region" : "peer", target);
    }
}
