package org.backplane.transfer;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The ranges of one transfer, which move in no particular order. It is not thread-safe. Submitting it takes a copy, so
 * it can be submitted again.
 *
 * <p>Its targets are all of one peer or all files, and each side has one kind of memory.
 */
public final class Batch {
    private static final int MAX_RANGES = 1 << 20;

    /** Bytes of the agent's memory, and as many of a target. */
    public record Range(Region local, long localOffset, Target target, long targetOffset, long bytes) {
        private boolean isFollowedBy(Range next) {
            return localOffset + bytes == next.localOffset
                    && targetOffset + bytes == next.targetOffset
                    && local.equals(next.local)
                    && target.equals(next.target);
        }

        private Range longerBy(Range next) {
            return new Range(local, localOffset, target, targetOffset, bytes + next.bytes);
        }
    }

    /** How it crosses to a worker. */
    @SuppressWarnings("ArrayRecordComponent")
    record WireForm(List<Range> ranges, byte @Nullable [] notification) {
        static WireForm of(Batch batch) {
            return new WireForm(batch.ranges, batch.notification);
        }

        Batch restore() {
            Batch batch = new Batch();
            ranges.forEach(each -> batch.add(each.local, each.localOffset, each.target, each.targetOffset, each.bytes));
            batch.notification = notification;
            return batch;
        }
    }

    private final List<Range> ranges = new ArrayList<>();
    private byte @Nullable [] notification;

    public Batch() {}

    /**
     * Adds a range. It merges with the one added before it if they are adjacent on both sides.
     *
     * @throws IndexOutOfBoundsException if it is not inside both regions
     * @throws IllegalArgumentException if the batch is full, with 1,048,576 ranges after merging
     */
    public Batch add(Region local, long localOffset, Target target, long targetOffset, long bytes) {
        requireInside(local, localOffset, bytes);
        requireInside(target, targetOffset, bytes);
        if (bytes == 0) {
            return this;
        }
        Range range = new Range(local, localOffset, target, targetOffset, bytes);
        int last = ranges.size() - 1;
        if (last >= 0 && ranges.get(last).isFollowedBy(range)) {
            ranges.set(last, ranges.get(last).longerBy(range));
        } else if (last >= 0 && range.isFollowedBy(ranges.get(last))) {
            ranges.set(last, range.longerBy(ranges.get(last)));
        } else if (ranges.size() < MAX_RANGES) {
            ranges.add(range);
        } else {
            throw new IllegalArgumentException("a batch has at most " + MAX_RANGES + " ranges: start another");
        }
        return this;
    }

    /** Has the peer get this message once every range has moved. */
    public Batch notifying(byte[] message) {
        notification = message.clone();
        return this;
    }

    /** Returns the ranges, merged. */
    public List<Range> ranges() {
        return List.copyOf(ranges);
    }

    public Optional<byte[]> notification() {
        return Optional.ofNullable(notification).map(byte[]::clone);
    }

    private static void requireInside(Target region, long offset, long bytes) {
        if (offset < 0 || bytes < 0 || bytes > region.byteSize() - offset) {
            String owner = region instanceof RemoteRegion remote ? " of peer '" + remote.peer() + "'" : "";
            throw new IndexOutOfBoundsException(
                    "%d bytes at offset %d are not inside region '%s'%s, which has %d: use a smaller range"
                            .formatted(bytes, offset, region.name(), owner, region.byteSize()));
        }
    }
}
