package org.backplane.worker.channel;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.backplane.api.Contract;
import org.backplane.api.LiveObject;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Holdable;
import org.backplane.spi.Hold;
import org.backplane.worker.memory.SentSegments;
import org.backplane.worker.wire.Input;
import org.backplane.worker.wire.Output;
import org.backplane.worker.wire.ValueWriter;
import org.jspecify.annotations.Nullable;

/** A call or an answer on its way out. It keeps all that the message names until it is closed. */
final class MessageWriter extends ValueWriter implements AutoCloseable {
    /** The kinds of reference: the sender's object, the receiver's own, the receiver's for a contract, or a future. */
    static final byte SENT = 0;

    static final byte RETURNED = 1;
    static final byte CONTRACT = 2;
    static final byte FUTURE = 3;

    private final Peer peer;
    private final Scope scope;

    /** What comes before the values, and ends with the segments, which are known only after them. */
    private final Output head = new Output();

    private final List<Long> exported = new ArrayList<>(0);
    private final List<Object> returned = new ArrayList<>(0);
    private final List<Hold<?>> holds = new ArrayList<>(0);
    private final List<AutoCloseable> copied = new ArrayList<>(0);
    private @Nullable SentSegments segments;

    MessageWriter(Peer peer, Scope scope) {
        super(peer.schema());
        this.peer = peer;
        this.scope = scope;
    }

    Output head() {
        return head;
    }

    @Override
    protected int addSegment(MemorySegment segment) {
        if (segments == null) {
            segments = new SentSegments();
        }
        return segments.add(segment);
    }

    @Override
    protected void writeReference(Object object) {
        if (object instanceof CompletionStage<?> future) {
            out.putByte(FUTURE);
            write(Futures.sourceOf(future));
            return;
        }
        Object delegate = object;
        if (peer.isParent() && object instanceof Holdable liveObject) {
            holds.add(liveObject.$hold());
            delegate = holds.getLast().get();
        }
        Optional<RemoteObject> remote = RemoteObject.behind(delegate);
        if (remote.isPresent() && remote.get().peer.equals(peer)) {
            returned.add(delegate);
            out.putByte(RETURNED);
            out.putLong(remote.get().id);
            return;
        }
        List<Class<?>> interfaces = schema.interfacesOf(object);
        for (Class<?> type : interfaces) {
            if (type.isAnnotationPresent(Contract.class)) {
                out.putByte(CONTRACT);
                schema.writeClass(type, out);
                return;
            }
            if (peer.isParent() && type.isAnnotationPresent(LiveObject.class)) {
                throw remote.isPresent()
                        ? new ForeignObjectException(
                                object, scope.name(), remote.get().peer.supervisor())
                        : new IllegalArgumentException(
                                "%s was not made by the backend that it was given to, or in its worker: make one with %s, or add its backend to backplane.isolate"
                                        .formatted(object, scope.name()));
            }
        }
        export(object, interfaces);
    }

    private void export(Object object, List<Class<?>> interfaces) {
        Optional<Object> owner = object instanceof Holdable liveObject ? ownerOf(liveObject) : Optional.empty();
        exported.add(peer.exports().add(object, scope));
        out.putByte(SENT);
        out.putLong(exported.getLast());
        out.putLong(owner.flatMap(peer.exports()::idOf).orElse(0L));
        out.putInt(interfaces.size());
        interfaces.forEach(type -> schema.writeClass(type, out));
    }

    private static Optional<Object> ownerOf(Holdable liveObject) {
        try {
            return Handle.ownerOf(liveObject);
        } catch (IllegalStateException _) {
            return Optional.empty(); // It is closed, as its receiver will learn on its first use.
        }
    }

    @Override
    protected @Nullable Object originalOf(Throwable thrown) {
        return peer.originals().get(thrown);
    }

    /** A callback's exception comes back to the application as the object that it threw. */
    @Override
    protected boolean keepsExceptions() {
        return peer.isParent();
    }

    @Override
    protected void copied(AutoCloseable value) {
        copied.add(value);
    }

    /** Returns the values that were copied and can be closed. */
    List<AutoCloseable> copies() {
        return copied;
    }

    boolean stagesMemory() {
        return segments != null && segments.stagesAny();
    }

    /** Completes the message. With {@code lent}, what the receiver writes to its segments comes back. */
    void finish(boolean lent) {
        head.putBoolean(segments != null);
        if (segments != null) {
            segments.describe(head, lent, peer.notices()::watchBlock);
        }
    }

    boolean needsReceipt() {
        return !returned.isEmpty() || (segments != null && segments.usesBlocks());
    }

    void send(Connection connection, int flags, Connection.Patience patience) throws IOException {
        exported.clear(); // The counts are the receiver's now.
        connection.send(flags, patience, bytes());
    }

    ByteBuffer[] bytes() {
        return new ByteBuffer[] {head.bytes(), out.bytes()};
    }

    /** Reads what the receiver has changed in the segments. */
    void takeChanges(Input in) {
        if (segments == null) {
            in.getBytes();
        } else {
            segments.takeChanges(in);
        }
    }

    @Override
    public void close() {
        exported.forEach(id -> peer.exports().release(id, 1));
        if (segments != null) {
            segments.close();
        }
        holds.forEach(Hold::close);
        returned.clear();
    }
}
