package org.backplane.collective;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.jspecify.annotations.Nullable;

/**
 * What the ranks of one communicator find each other by. It is immutable. Threads share the object, and processes pass
 * {@link #toBytes} by any means of their own.
 */
public final class RootInfo {
    // The format: MAGIC, VERSION, the name and the payload each after an unsigned 16-bit length, and a CRC-32 of all
    // that.
    private static final int MAGIC = 0x42505249; // "BPRI"
    private static final byte VERSION = 1;
    private static final int FRAME_BYTES = 13;
    private static final int LONGEST_FIELD = 0xffff;

    private final String backend;
    private final byte[] payload;
    private final boolean multiProcess;

    private RootInfo(String backend, byte[] payload, boolean multiProcess) {
        this.backend = backend;
        this.payload = payload;
        this.multiProcess = multiProcess;
    }

    /**
     * Unsafe: wraps a vendor's own bytes, such as an {@code ncclUniqueId} that a rank in another language made. The
     * library trusts them.
     *
     * @param multiProcess whether they mean anything in another process
     */
    public static RootInfo unsafeOf(String backend, byte[] payload, boolean multiProcess) {
        if (Math.max(backend.getBytes(UTF_8).length, payload.length) > LONGEST_FIELD) {
            throw new IllegalArgumentException(
                    "a root info holds at most " + LONGEST_FIELD + " bytes: pass the vendor's structure alone");
        }
        return new RootInfo(backend, payload.clone(), multiProcess);
    }

    /**
     * Reads what {@link #toBytes} wrote.
     *
     * @throws IllegalArgumentException if the bytes are anything else, or were changed on the way
     */
    public static RootInfo fromBytes(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            if (in.getInt() != MAGIC) {
                throw unreadable("are not a root info");
            }
            byte version = in.get();
            if (version != VERSION) {
                throw new IllegalArgumentException(
                        "the root info has format %d, and this release reads %d: run the same release on all ranks"
                                .formatted(version, VERSION));
            }
            RootInfo root = new RootInfo(new String(readField(in), UTF_8), readField(in), true);
            if (checksum(in) != in.getInt() || in.hasRemaining()) {
                throw unreadable("were changed on the way");
            }
            return root;
        } catch (BufferUnderflowException _) {
            throw unreadable("end early");
        }
    }

    private static byte[] readField(ByteBuffer in) {
        byte[] field = new byte[in.getChar()];
        in.get(field);
        return field;
    }

    private static int checksum(ByteBuffer upToPosition) {
        CRC32 crc = new CRC32();
        crc.update(upToPosition.duplicate().flip());
        return (int) crc.getValue();
    }

    private static IllegalArgumentException unreadable(String fault) {
        return new IllegalArgumentException("the bytes " + fault
                + ": pass all that RootInfo.toBytes returned, and as Base64 where it must be text");
    }

    /**
     * Returns the form for ranks in other processes.
     *
     * @throws BackendUnavailableException if its backend joins only the threads of one JVM. So a job of several
     *     processes stops here on a host without an accelerator.
     */
    public byte[] toBytes() {
        if (!multiProcess) {
            throw new BackendUnavailableException(
                    Finding.Code.BACKEND_MISSING,
                    backend + " joins only the threads of one JVM, so its root info cannot go to another process",
                    "use a device whose collectives have the feature " + Collectives.MULTI_PROCESS
                            + " (backend:list says why those are unavailable), or give threads the RootInfo itself");
        }
        byte[] name = backend.getBytes(UTF_8);
        ByteBuffer out = ByteBuffer.allocate(FRAME_BYTES + name.length + payload.length);
        out.putInt(MAGIC).put(VERSION);
        out.putChar((char) name.length).put(name);
        out.putChar((char) payload.length).put(payload);
        return out.putInt(checksum(out)).array();
    }

    /** Returns the name of the backend that made it, such as {@code nccl}. */
    public String backend() {
        return backend;
    }

    /** Returns a copy of the vendor's own bytes. */
    public byte[] payload() {
        return payload.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RootInfo root && backend.equals(root.backend) && Arrays.equals(payload, root.payload);
    }

    @Override
    public int hashCode() {
        return 31 * backend.hashCode() + Arrays.hashCode(payload);
    }

    @Override
    public String toString() {
        return "root info of " + backend;
    }
}
