package org.backplane.collective;

import java.util.Optional;
import org.backplane.api.BackplaneException;
import org.backplane.api.LiveObject;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One rank's end of a group. It is thread-safe, and takes calls one at a time.
 *
 * <p>An operation is queued on a stream of its {@link #device}: synchronize that before reading the result. All ranks
 * must queue the same operations in the same order, with the same count, type, reduction and root. Counts are in
 * elements, from the start of a buffer, and a count of 0 queues nothing.
 *
 * <p>Arguments are checked before anything is queued. A buffer that is too small is an
 * {@link IndexOutOfBoundsException}. These are an {@link IllegalArgumentException}: a buffer or stream of another
 * backend or device, a pinned buffer, an address that is not a multiple of the element's size, buffers that overlap
 * other than in place, a rank that does not exist, and a reduction that is not {@linkplain #supports supported}. An
 * operation that the device does not perform is an {@link UnsupportedOperationException}.
 *
 * <p>Each operation also takes {@link TensorView}s, which give its count and type. They must be contiguous, of one type,
 * and have exactly the elements that the operation reads and writes, in any shape.
 */
@LiveObject
@ProviderType
public interface Communicator extends AutoCloseable {
    int rank();

    /** Returns how many ranks there are. */
    int size();

    Device device();

    /** Returns whether the library can reduce this type in this way on this device. Every type can be moved. */
    boolean supports(DataType type, Reduction reduction);

    /** Returns whether the library can reduce tensors of this type in this way on this device. */
    default boolean supports(ElementType type, Reduction reduction) {
        return DataType.of(type).filter(known -> supports(known, reduction)).isPresent();
    }

    /** Gives every rank the reduction of what all send. In place, the two buffers are the same. */
    void allReduce(Buffer send, Buffer receive, long count, DataType type, Reduction reduction, Stream stream);

    /** Gives every rank the reduction of the tensors that all send. */
    default void allReduce(TensorView send, TensorView receive, Reduction reduction, Stream stream) {
        Elements all = Elements.reduced(send, 1, receive);
        allReduce(send.buffer(), receive.buffer(), all.count(), all.type(), reduction, stream);
    }

    /** Copies the root's buffer to that of every other rank. */
    void broadcast(Buffer buffer, long count, DataType type, int root, Stream stream);

    /** Copies the root's tensor to that of every other rank. */
    default void broadcast(TensorView tensor, int root, Stream stream) {
        Elements all = Elements.moved(tensor);
        broadcast(tensor.buffer(), all.count(), all.type(), root, stream);
    }

    /** Gives the root the reduction of what all send. Other ranks pass a receive buffer too, which may be the same. */
    void reduce(Buffer send, Buffer receive, long count, DataType type, Reduction reduction, int root, Stream stream);

    /** Gives the root the reduction of the tensors that all send. */
    default void reduce(TensorView send, TensorView receive, Reduction reduction, int root, Stream stream) {
        Elements all = Elements.reduced(send, 1, receive);
        reduce(send.buffer(), receive.buffer(), all.count(), all.type(), reduction, root, stream);
    }

    /**
     * Gives every rank what all send, as blocks in rank order. In place, {@code send} is this rank's block.
     *
     * @param count the size of one block
     */
    void allGather(Buffer send, Buffer receive, long count, DataType type, Stream stream);

    /** Gives every rank the tensors that all send. {@code receive} has {@link #size} times as many elements. */
    default void allGather(TensorView send, TensorView receive, Stream stream) {
        Elements block = Elements.moved(send, 1, receive, size());
        allGather(send.buffer(), receive.buffer(), block.count(), block.type(), stream);
    }

    /**
     * Gives rank <i>i</i> the reduction of block <i>i</i> of what all send. In place, {@code receive} is this rank's
     * block.
     *
     * @param count the size of one block
     */
    void reduceScatter(Buffer send, Buffer receive, long count, DataType type, Reduction reduction, Stream stream);

    /** Gives each rank the reduction of its block. {@code send} has {@link #size} times as many elements. */
    default void reduceScatter(TensorView send, TensorView receive, Reduction reduction, Stream stream) {
        Elements block = Elements.reduced(send, size(), receive);
        reduceScatter(send.buffer(), receive.buffer(), block.count(), block.type(), reduction, stream);
    }

    /**
     * Sends block <i>i</i> to rank <i>i</i>, and receives one block from each, in rank order. It cannot work in place.
     *
     * @param count the size of one block
     */
    void allToAll(Buffer send, Buffer receive, long count, DataType type, Stream stream);

    /** Exchanges a block with each rank. Both tensors have {@link #size} blocks. */
    default void allToAll(TensorView send, TensorView receive, Stream stream) {
        Elements block = Elements.moved(send, size(), receive, size());
        allToAll(send.buffer(), receive.buffer(), block.count(), block.type(), stream);
    }

    /**
     * Sends to another rank. It holds the stream, and may hold the caller, until that rank receives. So of two ranks
     * that exchange data, one must receive first, or both use a {@link #group}.
     */
    void send(Buffer buffer, long count, DataType type, int peer, Stream stream);

    /** Sends a tensor to another rank. */
    default void send(TensorView tensor, int peer, Stream stream) {
        Elements all = Elements.moved(tensor);
        send(tensor.buffer(), all.count(), all.type(), peer, stream);
    }

    /** Receives what another rank sends, with the same count and type. */
    void receive(Buffer buffer, long count, DataType type, int peer, Stream stream);

    /** Receives the tensor that another rank sends. */
    default void receive(TensorView tensor, int peer, Stream stream) {
        Elements all = Elements.moved(tensor);
        receive(tensor.buffer(), all.count(), all.type(), peer, stream);
    }

    /** Holds the stream, not the caller, until the stream of every rank has reached its barrier. */
    void barrier(Stream stream);

    /**
     * Queues together the operations that the calling thread makes on this communicator inside {@code operations}. Its
     * sends and receives wait for none of each other, so every rank can send first. They follow its collectives.
     *
     * <p>Nothing is queued until {@code operations} has returned, and nothing at all if it throws. A group inside another
     * is part of that one.
     *
     * @throws IllegalArgumentException if the operations are on several streams, or one writes memory that another uses
     * @throws UnsupportedOperationException if the backend cannot queue them together
     */
    default void group(Runnable operations) {
        throw new UnsupportedOperationException(this + " has no groups: queue the operations one by one");
    }

    /**
     * Returns a failure that came after its operation was queued. Not every library notices a lost rank, so give queued
     * work a deadline too. It does not wait for a running call, and works during a {@link #close}. After a failure,
     * {@link #abort} and close the communicator on all ranks.
     */
    Optional<BackplaneException> asyncError();

    /**
     * Gives up this rank's queued work, so that its streams stop waiting for other ranks, and leaves its results
     * undefined. Later operations throw {@link IllegalStateException}. A library may drop all else that those streams
     * hold, and each of them reports that at its next wait. It also ends a {@link #close} that waits for that work.
     *
     * @return false if the library cannot cancel work, which then ends by the library's own time limit
     */
    boolean abort();

    /**
     * Waits for this rank's queued work, and leaves the group.
     *
     * @throws BackplaneException if it had to give that work up, as a rank was lost. It is closed all the same.
     */
    @Override
    void close();
}
