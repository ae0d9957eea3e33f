package org.backplane.collective.spi;

import java.util.Optional;
import java.util.function.Function;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.runtime.Holdable;
import org.backplane.spi.Hold;

/**
 * The communicator that callers get. It is the generated handle, except that {@link #abort} and {@link #asyncError}
 * still work once a close has begun, since that close may be waiting for a rank that never comes.
 */
record AbortableCommunicator(Communicator handle, AbortAccess whileClosing) implements Communicator, Holdable {
    @Override
    public boolean abort() {
        return alsoWhileClosing(Communicator::abort);
    }

    @Override
    public Optional<BackplaneException> asyncError() {
        return alsoWhileClosing(Communicator::asyncError);
    }

    private <T> T alsoWhileClosing(Function<Communicator, T> call) {
        try {
            return call.apply(handle);
        } catch (IllegalStateException | BackendRetiredException closed) {
            return whileClosing.call(call).orElseThrow(() -> closed);
        }
    }

    @Override
    public Hold<?> $hold() {
        return ((Holdable) handle).$hold();
    }

    @Override
    public int rank() {
        return handle.rank();
    }

    @Override
    public int size() {
        return handle.size();
    }

    @Override
    public Device device() {
        return handle.device();
    }

    @Override
    public boolean supports(DataType type, Reduction reduction) {
        return handle.supports(type, reduction);
    }

    @Override
    public void allReduce(Buffer send, Buffer receive, long count, DataType type, Reduction reduction, Stream stream) {
        handle.allReduce(send, receive, count, type, reduction, stream);
    }

    @Override
    public void broadcast(Buffer buffer, long count, DataType type, int root, Stream stream) {
        handle.broadcast(buffer, count, type, root, stream);
    }

    @Override
    public void reduce(
            Buffer send, Buffer receive, long count, DataType type, Reduction reduction, int root, Stream stream) {
        handle.reduce(send, receive, count, type, reduction, root, stream);
    }

    @Override
    public void allGather(Buffer send, Buffer receive, long count, DataType type, Stream stream) {
        handle.allGather(send, receive, count, type, stream);
    }

    @Override
    public void reduceScatter(
            Buffer send, Buffer receive, long count, DataType type, Reduction reduction, Stream stream) {
        handle.reduceScatter(send, receive, count, type, reduction, stream);
    }

    @Override
    public void allToAll(Buffer send, Buffer receive, long count, DataType type, Stream stream) {
        handle.allToAll(send, receive, count, type, stream);
    }

    @Override
    public void send(Buffer buffer, long count, DataType type, int peer, Stream stream) {
        handle.send(buffer, count, type, peer, stream);
    }

    @Override
    public void receive(Buffer buffer, long count, DataType type, int peer, Stream stream) {
        handle.receive(buffer, count, type, peer, stream);
    }

    @Override
    public void barrier(Stream stream) {
        handle.barrier(stream);
    }

    @Override
    public void group(Runnable operations) {
        handle.group(operations);
    }

    @Override
    public void close() {
        handle.close();
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
