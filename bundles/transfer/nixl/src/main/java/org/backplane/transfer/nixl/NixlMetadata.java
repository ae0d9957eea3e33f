package org.backplane.transfer.nixl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Peer;
import org.backplane.transfer.RemoteRegion;

/**
 * Reads the agent and its memory from NIXL's metadata, so that NIXL never sees any that is cut short or is something
 * else. After its mark, each field is a tag, a little-endian length in 8 bytes, the value, and a bar.
 */
final class NixlMetadata {
    private static final String MARK = "nixlSerDes|";
    private static final String NAME_TAG = "Agent";

    private final ByteBuffer in;

    private NixlMetadata(byte[] metadata) {
        this.in = ByteBuffer.wrap(metadata).order(ByteOrder.LITTLE_ENDIAN);
    }

    static Peer read(byte[] metadata) {
        try {
            return new NixlMetadata(metadata).agent();
        } catch (BufferUnderflowException e) {
            throw damaged("it ends early");
        }
    }

    /** Returns metadata that {@link #read} accepts, with another name for its agent. */
    static byte[] renamed(byte[] metadata, String name) {
        NixlMetadata reader = new NixlMetadata(metadata);
        reader.name();
        byte[] head = (MARK + NAME_TAG).getBytes(UTF_8);
        byte[] value = name.getBytes(UTF_8);
        return ByteBuffer.allocate(head.length + Long.BYTES + value.length + 1 + reader.in.remaining())
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(head)
                .putLong(value.length)
                .put(value)
                .put((byte) '|')
                .put(reader.in)
                .array();
    }

    private String name() {
        expect(MARK);
        return text(NAME_TAG);
    }

    private Peer agent() {
        String name = name();
        boolean hasUcx = false;
        for (long left = field("Conns").getLong(); left > 0; left--) {
            hasUcx |= text("t").equals("UCX");
            field("c");
        }
        if (!hasUcx) {
            throw new IllegalArgumentException("peer '" + name + "' has no UCX backend: create one there");
        }
        text("");
        List<RemoteRegion> regions = new ArrayList<>();
        for (long left = field("nixlSecElms").getLong(); left > 0; left--) {
            section(name, regions);
        }
        if (in.hasRemaining()) {
            throw damaged("bytes follow its end");
        }
        return new Peer(name, regions);
    }

    private void section(String agent, List<RemoteRegion> regions) {
        boolean ucx = text("bknd").equals("UCX");
        text("nixlDList");
        int type = field("t").getInt();
        if (ucx && type != NixlBinding.DRAM && type != NixlBinding.VRAM) {
            throw damaged("it has the memory type " + type);
        }
        MemoryKind kind = type == NixlBinding.VRAM ? MemoryKind.DEVICE : MemoryKind.HOST;
        for (long left = field("n").getLong(); left > 0; left--) {
            ByteBuffer entry = field("");
            long address = entry.getLong();
            long bytes = entry.getLong();
            int device = (int) entry.getLong();
            if (ucx) {
                regions.add(new RemoteRegion(agent, Integer.toString(regions.size()), kind, device, address, bytes));
            }
        }
    }

    private String text(String tag) {
        return UTF_8.decode(field(tag)).toString();
    }

    private ByteBuffer field(String tag) {
        expect(tag);
        long length = in.getLong();
        if (length <= 0 || length > in.remaining()) {
            throw damaged("a field has the length " + length);
        }
        ByteBuffer value = in.slice(in.position(), (int) length).order(ByteOrder.LITTLE_ENDIAN);
        in.position(in.position() + (int) length);
        expect("|");
        return value;
    }

    private void expect(String text) {
        for (byte expected : text.getBytes(UTF_8)) {
            if (in.get() != expected) {
                throw damaged("it lacks '" + text + "' at byte " + in.position());
            }
        }
    }

    private static IllegalArgumentException damaged(String how) {
        return new IllegalArgumentException("this is not the metadata of a NIXL agent, as " + how
                + ": get it again from the peer, as unchanged bytes");
    }
}
