package org.backplane.worker.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.backplane.api.BackplaneException;
import org.backplane.worker.wire.Input;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.Output;

/**
 * The memory segments of one message, for one thread. Those in shared memory cross in place. The others are copied to
 * one staging area, where they overlap as they do here, and what a call changes there is copied back.
 */
public final class SentSegments implements AutoCloseable {
    private static final class Piece {
        final MemorySegment segment;
        final Optional<SharedMemory.Block> block;
        long offset;

        Piece(MemorySegment segment) {
            this.segment = segment;
            this.block = SharedMemory.blockOf(segment);
        }

        boolean isStaged() {
            return block.isEmpty() && segment.byteSize() > 0;
        }
    }

    private final List<Piece> pieces = new ArrayList<>();

    @SuppressWarnings("MustBeClosedChecker") // By close().
    private final Arena arena = Arena.ofConfined();

    private MemorySegment area = MemorySegment.NULL;
    private MemorySegment original = MemorySegment.NULL;

    /** Makes an empty one. */
    public SentSegments() {}

    /** Returns a segment's index. It throws as an access would, if the segment is closed or another thread's. */
    public int add(MemorySegment segment) {
        if (!segment.scope().isAlive()) {
            throw new IllegalStateException("a segment's arena is closed");
        }
        if (!segment.isAccessibleBy(Thread.currentThread())) {
            throw new WrongThreadException("a segment is confined to another thread");
        }
        pieces.add(new Piece(segment));
        return pieces.size() - 1;
    }

    /** Returns whether the receiver gets a copy of any of them. */
    public boolean stagesAny() {
        return pieces.stream().anyMatch(Piece::isStaged);
    }

    /**
     * Stages the segments, and writes what {@link ReceivedSegments} reads.
     *
     * @param lent whether {@link #takeChanges} follows
     * @param onShared hears the id of each block that the receiver may keep mapped
     */
    public void describe(Output out, boolean lent, LongConsumer onShared) {
        stage(layOut(), lent);
        Optional<SharedMemory.Block> areaBlock = SharedMemory.blockOf(area);
        if (areaBlock.isPresent()) {
            out.putByte(Placement.SHARED);
            out.putInt(areaBlock.get().file().descriptor());
            out.putLong(area.byteSize());
        } else {
            out.putByte(Placement.COPIED);
            out.putBytes(area);
        }
        out.putInt(pieces.size());
        for (Piece piece : pieces) {
            long offset = piece.segment.isNative() ? piece.segment.address() : 0;
            if (piece.isStaged()) {
                out.putByte(Placement.COPIED);
                offset = piece.offset;
            } else if (piece.block.isPresent()) {
                SharedMemory.Block block = piece.block.get();
                onShared.accept(block.id());
                out.putByte(Placement.SHARED);
                out.putLong(block.id());
                out.putInt(block.file().descriptor());
                out.putLong(block.file().size());
                offset -= block.address();
            } else {
                out.putByte(Placement.POINTER);
            }
            out.putLong(offset);
            out.putLong(piece.segment.byteSize());
            out.putBoolean(piece.segment.isReadOnly());
        }
    }

    /** Gives each staged segment its offset, and returns the area's size. */
    private long layOut() {
        List<Piece> staged = new ArrayList<>(pieces);
        staged.removeIf(piece -> !piece.isStaged());
        staged.sort(Comparator.comparingLong(piece -> piece.segment.address()));
        long size = 0;
        Piece last = null; // The one that reaches to the area's end.
        for (Piece piece : staged) {
            long address = piece.segment.address();
            piece.offset = last != null
                            && last.segment.asOverlappingSlice(piece.segment).isPresent()
                    ? last.offset + address - last.segment.address()
                    : size + Math.floorMod(address - size, Placement.ALIGNMENT);
            if (piece.offset + piece.segment.byteSize() > size) {
                size = piece.offset + piece.segment.byteSize();
                last = piece;
            }
        }
        return size;
    }

    private void stage(long size, boolean lent) {
        if (size == 0) {
            return;
        }
        boolean large = size >= SharedMemory.SMALLEST;
        try {
            area = large ? SharedMemory.allocate(size, arena) : arena.allocate(size);
        } catch (IOException e) {
            throw new BackplaneException("cannot stage " + size + " bytes for a worker: " + e.getMessage(), e);
        }
        boolean writable = false;
        for (Piece piece : pieces) {
            if (piece.isStaged()) {
                area.asSlice(piece.offset).copyFrom(piece.segment);
                writable |= !piece.segment.isReadOnly();
            }
        }
        if (lent && writable) {
            original = large ? arena.allocate(size).copyFrom(area) : area;
        }
    }

    /** Returns whether the receiver needs this process to keep a block until it has read the message. */
    public boolean usesBlocks() {
        return area.byteSize() >= SharedMemory.SMALLEST || pieces.stream().anyMatch(piece -> piece.block.isPresent());
    }

    /** Reads what {@link ReceivedSegments#writeChanges} has written, and brings the staged segments up to date. */
    public void takeChanges(Input in) {
        MemorySegment sent = in.getBytes();
        MemorySegment changed = sent.byteSize() == 0 ? area : sent;
        MalformedMessageException.check(changed.byteSize() == area.byteSize(), "staged memory has changed its size");
        for (Piece piece : pieces) {
            if (piece.isStaged() && !piece.segment.isReadOnly()) {
                long size = piece.segment.byteSize();
                merge(original.asSlice(piece.offset, size), changed.asSlice(piece.offset, size), piece.segment);
            }
        }
    }

    /** Writes only the bytes that the call has changed, since other threads may be writing those between them. */
    private static void merge(MemorySegment before, MemorySegment after, MemorySegment target) {
        long size = target.byteSize();
        long at = before.mismatch(after);
        if (at < 0) {
            return;
        }
        for (; at + Long.BYTES <= size; at += Long.BYTES) {
            long word = after.get(JAVA_LONG_UNALIGNED, at);
            long difference = word ^ before.get(JAVA_LONG_UNALIGNED, at);
            boolean hasZeroByte = ((difference - 0x0101010101010101L) & ~difference & 0x8080808080808080L) != 0;
            if (!hasZeroByte) {
                target.set(JAVA_LONG_UNALIGNED, at, word);
            } else if (difference != 0) {
                mergeBytes(before, after, target, at, at + Long.BYTES);
            }
        }
        mergeBytes(before, after, target, at, size);
    }

    private static void mergeBytes(
            MemorySegment before, MemorySegment after, MemorySegment target, long from, long to) {
        for (long at = from; at < to; at++) {
            byte value = after.get(JAVA_BYTE, at);
            if (value != before.get(JAVA_BYTE, at)) {
                target.set(JAVA_BYTE, at, value);
            }
        }
    }

    @Override
    public void close() {
        arena.close();
        pieces.clear();
    }
}
