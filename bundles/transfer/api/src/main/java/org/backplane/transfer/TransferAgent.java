package org.backplane.transfer;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.backplane.api.KeepsMemory;
import org.backplane.api.LiveObject;
import org.backplane.device.Buffer;
import org.backplane.tensor.TensorView;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Moves bytes between its own memory and that of its peers, or files. It is thread-safe.
 *
 * <p>Two agents meet by exchanging their {@link #descriptor()}s, over any channel of the application's. Whoever reaches
 * an agent can read and write the memory of its process, so its peers and its network must be trusted.
 *
 * <p>One that is dropped without being closed is reported. If it has regions or peers, it serves them until its backend
 * stops.
 */
@LiveObject
@ProviderType
public interface TransferAgent extends AutoCloseable {
    /** The most bytes in one notification. */
    int MAX_NOTIFICATION_BYTES = 64 << 10;

    String name();

    /** Returns the name of its backend, such as {@code nixl}. */
    String backend();

    /**
     * Registers host memory. Its arena refuses to close for as long as the {@link Region} keeps the memory.
     *
     * @param memory native, writable, not empty, and not of a confined arena
     * @throws IllegalArgumentException if it is none such, overlaps another region, or the name is taken
     */
    @KeepsMemory
    Region register(String name, MemorySegment memory);

    /**
     * Registers device or pinned memory. The buffer may be closed at any time, and is freed once the {@link Region} no
     * longer keeps it. Transfers are not ordered with streams: synchronize those that use it first.
     *
     * @throws IllegalArgumentException if it is empty, overlaps another region, or the name is taken
     */
    Region register(String name, Buffer memory);

    /**
     * Registers the bytes that a tensor spans, as {@link #register(String, Buffer)} does a whole buffer. Peers see only
     * bytes: {@code ElementType.byteSize} turns elements into the offsets of a {@link Batch}.
     */
    default Region register(String name, TensorView tensor) {
        try (Buffer spanned = tensor.buffer().slice(0, tensor.descriptor().byteSize())) {
            return register(name, spanned);
        }
    }

    /**
     * Registers the first bytes of a file, as the target of this agent's own reads and writes. Peers do not see it. A
     * missing file is made, and an existing one keeps its contents.
     *
     * @throws TransferException if it cannot be opened for reading and writing
     */
    Region register(String name, Path file, long bytes);

    /** Returns what a peer needs to reach this agent and the memory that is registered now. */
    byte[] descriptor();

    /**
     * Makes an agent a peer, in place of any of that name. Load a new descriptor to see its later registrations, and
     * after its restart.
     *
     * @throws IllegalArgumentException if the bytes are damaged, too many, or from an agent that this one cannot reach
     * @throws TransferException if connecting fails, or transfers to the peer that it replaces do not end in ten seconds
     */
    Peer load(byte[] descriptor);

    /**
     * Returns the engine's own form of {@link #descriptor()}, for a peer that does not use Backplane.
     *
     * @throws UnsupportedOperationException if the backend has none
     */
    byte[] nativeDescriptor();

    /**
     * Unsafe: loads a peer that does not use Backplane. Its regions are named {@code 0}, {@code 1} and so on. The
     * structure is checked, but there is no checksum, and the engine may crash on an address that is damaged.
     *
     * @throws UnsupportedOperationException if the backend has no such form
     */
    Peer unsafeLoadNative(byte[] nativeDescriptor);

    /** Returns a peer as it was last loaded, unless it was invalidated. */
    Optional<Peer> peer(String name);

    /** Forgets a peer, and returns whether it was loaded. Running transfers go on. */
    boolean invalidate(String peer);

    /**
     * Starts copying each range of the batch from its target to this agent's memory. Nothing moves if this throws.
     *
     * @throws IllegalArgumentException if a region is another agent's, or not in the peer's loaded descriptor
     * @throws IllegalStateException if a region is closed
     * @throws TransferException if the peer is not loaded
     */
    Transfer read(Batch batch);

    /**
     * Starts copying each range of the batch from this agent's memory to its target. When it is done the peer has the
     * bytes, or the file's storage has. It throws as {@link #read} does.
     */
    Transfer write(Batch batch);

    /**
     * Sends a notification with no data. A return does not prove that it has arrived.
     *
     * @throws TransferException if the peer is not loaded, or is known to be gone
     */
    void send(String peer, byte[] message);

    /** Takes the notifications that have arrived, without waiting. Those of one sender are in their order of arrival. */
    List<Notification> drainNotifications();

    /**
     * Takes the notifications that have arrived, and waits while there is none. Closing the agent ends the wait.
     *
     * @return an empty list if the time has passed
     */
    List<Notification> awaitNotifications(Duration timeout) throws InterruptedException;

    /** Closes its regions and leaves its peers. It does not wait: running transfers go on, and keep their memory. */
    @Override
    void close();
}
