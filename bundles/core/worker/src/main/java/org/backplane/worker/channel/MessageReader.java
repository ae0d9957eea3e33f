package org.backplane.worker.channel;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.backplane.worker.memory.Mappings;
import org.backplane.worker.memory.ReceivedSegments;
import org.backplane.worker.wire.Input;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.ValueReader;

/** Reads the segments and the values of what a {@link MessageWriter} has sent. */
final class MessageReader extends ValueReader {
    private final Peer peer;
    private final Scope scope;
    private final boolean isAnswer;
    private final ReceivedSegments segments;

    static MessageReader ofCall(Peer peer, Scope scope, Input in) {
        return new MessageReader(peer, scope, false, peer.mappings(), in);
    }

    static MessageReader ofAnswer(RemoteObject from, Input in) {
        return new MessageReader(from.peer, from.scope, true, from.mappings(), in);
    }

    private MessageReader(Peer peer, Scope scope, boolean isAnswer, Mappings mappings, Input in) {
        super(peer.schema(), in);
        this.isAnswer = isAnswer;
        this.peer = peer;
        this.scope = scope;
        this.segments = in.getBoolean() ? new ReceivedSegments(in, mappings) : ReceivedSegments.NONE;
    }

    ReceivedSegments segments() {
        return segments;
    }

    @Override
    protected MemorySegment segment(int index) {
        return segments.get(index);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is the value that was sent.
    protected Object readReference() {
        return switch (in.getByte()) {
            case MessageWriter.SENT -> readSent();
            case MessageWriter.RETURNED -> peer.exports().get(in.getLong()).object;
            case MessageWriter.CONTRACT -> ownObjectFor(schema.readClass(in));
            case MessageWriter.FUTURE -> readFuture();
            default -> throw new MalformedMessageException("a reference is of an unknown kind");
        };
    }

    private Object readSent() {
        long id = in.getLong();
        long ownerId = in.getLong();
        List<Class<?>> interfaces = schema.readInterfaces(in);
        MalformedMessageException.check(id > 0, "an object has an impossible id");
        return peer.imports().get(id, interfaces, ownerId, isAnswer, scope);
    }

    private CompletableFuture<?> readFuture() {
        if (read(Futures.Source.class) instanceof Futures.Source source) {
            return peer.futures().follow(source);
        }
        throw new MalformedMessageException("a future has no source");
    }

    private Object ownObjectFor(Class<?> contract) {
        return scope.contracts()
                .apply(contract)
                .orElseThrow(() -> new IllegalArgumentException(
                        "the call refers to a backend of %s, and none shares a process with %s: name both in backplane.isolate, or neither"
                                .formatted(contract.getSimpleName(), scope.name())));
    }

    @Override
    protected void rememberOriginal(Throwable copy, Object original) {
        if (!peer.isParent()) {
            peer.originals().put(copy, original);
        }
    }
}
