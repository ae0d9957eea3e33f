package org.backplane.worker.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.backplane.worker.wire.Input;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.Output;

/**
 * The memory segments of a message that has arrived. They are native, and valid for as long as they are reachable, so a
 * kernel may keep one.
 */
public final class ReceivedSegments {
    /** Those of a message that has none. */
    public static final ReceivedSegments NONE = new ReceivedSegments();

    private final List<MemorySegment> segments = new ArrayList<>();
    private MemorySegment area = MemorySegment.NULL;

    /** The area as it came in the message, unless it is shared. */
    private MemorySegment original = MemorySegment.NULL;

    private ReceivedSegments() {}

    /** Reads what {@link SentSegments#describe} has written, and checks every offset and size. */
    public ReceivedSegments(Input in, Mappings mappings) {
        if (in.getByte() == Placement.SHARED) {
            area = mappings.map(in.getInt(), in.getLong());
        } else {
            original = in.getBytes();
            if (original.byteSize() > 0) {
                area = Arena.ofAuto()
                        .allocate(original.byteSize(), Placement.ALIGNMENT)
                        .copyFrom(original);
            }
        }
        for (int count = in.getCount(); count > 0; count--) {
            MemorySegment segment = switch (in.getByte()) {
                case Placement.COPIED -> slice(area, in.getLong(), in.getLong());
                case Placement.SHARED ->
                    slice(mappings.get(in.getLong(), in.getInt(), in.getLong()), in.getLong(), in.getLong());
                default -> slice(MemorySegment.ofAddress(in.getLong()), 0, in.getLong());
            };
            segments.add(in.getBoolean() ? segment.asReadOnly() : segment);
        }
    }

    private static MemorySegment slice(MemorySegment whole, long offset, long size) {
        MalformedMessageException.check(
                offset >= 0 && size >= 0 && size <= whole.byteSize() - offset, "a segment lies outside its memory");
        return whole.asSlice(offset, size);
    }

    public MemorySegment get(int index) {
        MalformedMessageException.check(index >= 0 && index < segments.size(), "it names an unknown segment");
        return segments.get(index);
    }

    /** Writes the staging area, if it came in the message and the call has changed it. */
    public void writeChanges(Output out) {
        out.putBytes(original.byteSize() > 0 && original.mismatch(area) >= 0 ? area : MemorySegment.NULL);
    }
}
