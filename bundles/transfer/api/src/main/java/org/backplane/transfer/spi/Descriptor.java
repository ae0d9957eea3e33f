package org.backplane.transfer.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Peer;
import org.backplane.transfer.RemoteRegion;

/**
 * What one agent tells its peers, and its form as bytes.
 *
 * <p>Version 1 is big-endian: {@code BPTA}, the version in 2 bytes, the whole length in 4, the body, and the CRC-32C of
 * all that in 4. The body is the backend, the agent, the epoch, the regions, and the engine's metadata.
 *
 * @param epoch stays the same for as long as the agent lives and deregisters nothing
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Descriptor(String backend, Peer peer, long epoch, byte[] metadata) {
    static final String INSTALL_NIXL = "install NIXL (pip install --no-deps nixl-cu12, or nixl-cu13)";
    private static final int MAX_BYTES = 16 << 20;
    private static final int MAGIC = 'B' << 24 | 'P' << 16 | 'T' << 8 | 'A';
    private static final short VERSION = 1;
    private static final int HEAD_BYTES = 10;
    private static final byte[] NIXL_MAGIC = "nixlSerDes|".getBytes(UTF_8);
    private static final String COPY_AGAIN = "get it again from the peer's descriptor(), as unchanged bytes";

    byte[] toBytes() {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(body)) {
            out.writeUTF(backend);
            out.writeUTF(peer.name());
            out.writeLong(epoch);
            out.writeInt(peer.regions().size());
            for (RemoteRegion region : peer.regions()) {
                out.writeUTF(region.name());
                out.writeBoolean(region.kind() == MemoryKind.DEVICE);
                out.writeInt(region.device());
                out.writeLong(region.address());
                out.writeLong(region.byteSize());
            }
            out.write(metadata);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        int length = HEAD_BYTES + body.size() + Integer.BYTES;
        if (length > MAX_BYTES) {
            throw new IllegalStateException(
                    "the descriptor would have %d bytes, and the limit is %d: register fewer and larger regions"
                            .formatted(length, MAX_BYTES));
        }
        ByteBuffer whole = ByteBuffer.allocate(length);
        whole.putInt(MAGIC).putShort(VERSION).putInt(length).put(body.toByteArray());
        return whole.putInt(checksum(whole.array())).array();
    }

    /** Takes a copy of a caller's bytes, so that what is checked is what is used. */
    static byte[] boundedCopy(byte[] bytes) {
        if (bytes.length > MAX_BYTES) {
            throw new IllegalArgumentException("a descriptor has at most %d bytes, and this has %d: %s"
                    .formatted(MAX_BYTES, bytes.length, COPY_AGAIN));
        }
        return bytes.clone();
    }

    static Descriptor read(byte[] given) {
        byte[] bytes = boundedCopy(given);
        ByteBuffer whole = ByteBuffer.wrap(bytes);
        if (Arrays.equals(Arrays.copyOf(bytes, NIXL_MAGIC.length), NIXL_MAGIC)) {
            throw new IllegalArgumentException("this is NIXL's own metadata: give it to unsafeLoadNative() of a nixl"
                    + " agent; for one, " + INSTALL_NIXL);
        }
        if (bytes.length < HEAD_BYTES + Integer.BYTES || whole.getInt() != MAGIC) {
            throw new IllegalArgumentException("these bytes are not an agent's descriptor: " + COPY_AGAIN);
        }
        short version = whole.getShort();
        if (version != VERSION) {
            throw new IllegalArgumentException(
                    "the descriptor has format version %d, and this Backplane reads %d: update the older side"
                            .formatted(version, VERSION));
        }
        int length = whole.getInt();
        if (length != bytes.length) {
            throw damaged("it has " + bytes.length + " bytes, and says " + length);
        }
        if (whole.getInt(length - Integer.BYTES) != checksum(bytes)) {
            throw damaged("its checksum is wrong");
        }
        try {
            return readBody(new DataInputStream(
                    new ByteArrayInputStream(bytes, HEAD_BYTES, length - HEAD_BYTES - Integer.BYTES)));
        } catch (IOException e) {
            throw damaged("its fields cannot be read");
        }
    }

    private static Descriptor readBody(DataInputStream in) throws IOException {
        String backend = in.readUTF();
        String agent = in.readUTF();
        long epoch = in.readLong();
        List<RemoteRegion> regions = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            String name = in.readUTF();
            MemoryKind kind = in.readBoolean() ? MemoryKind.DEVICE : MemoryKind.HOST;
            regions.add(new RemoteRegion(agent, name, kind, in.readInt(), in.readLong(), in.readLong()));
        }
        return new Descriptor(backend, checked(new Peer(agent, regions)), epoch, in.readAllBytes());
    }

    static Peer checked(Peer peer) {
        Names.checked(peer.name(), "a peer");
        for (RemoteRegion region : peer.regions()) {
            if (region.address() <= 0 || region.byteSize() < 0 || region.address() + region.byteSize() < 0) {
                throw damaged("a region lies outside any memory");
            }
        }
        return peer;
    }

    private static int checksum(byte[] whole) {
        CRC32C crc = new CRC32C();
        crc.update(whole, 0, whole.length - Integer.BYTES);
        return (int) crc.getValue();
    }

    private static IllegalArgumentException damaged(String how) {
        return new IllegalArgumentException("the descriptor is damaged, as " + how + ": " + COPY_AGAIN);
    }
}
