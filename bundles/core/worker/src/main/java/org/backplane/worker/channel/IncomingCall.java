package org.backplane.worker.channel;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.Log;
import org.backplane.worker.memory.ReceivedSegments;
import org.backplane.worker.wire.Input;
import org.backplane.worker.wire.MalformedMessageException;
import org.jspecify.annotations.Nullable;

/** One call from the other process, from its message to its answer. */
final class IncomingCall {
    private final Peer peer;
    private final long id;
    private final Exports.Export target;
    private final Method method;
    private final @Nullable Object[] arguments;

    /** A copy of each argument that is an array of numbers, or null if none is. */
    private @Nullable Object @Nullable [] arraysBefore;

    private ReceivedSegments segments = ReceivedSegments.NONE;
    private @Nullable Object outcome;
    private int flags;

    private IncomingCall(Peer peer, Input in) {
        this.peer = peer;
        this.id = in.getLong();
        this.target = peer.exports().get(in.getLong());
        this.method = peer.schema().readMethod(in);
        this.arguments = new Object[method.getParameterCount()];
        MalformedMessageException.check(
                method.getDeclaringClass().isInstance(target.object), "it calls a method that the object lacks");
    }

    /** Runs a call on this thread, and answers it. */
    static void serve(Peer peer, Connection connection, Message message, Connection.Patience patience)
            throws IOException {
        MalformedMessageException.check(message.has(Message.CALL), "it answers no call");
        IncomingCall call = new IncomingCall(peer, message.body());
        if (call.readArguments(message.body())) {
            peer.connections().whileServing(connection, () -> call.invoke(message.has(Message.INTERRUPTED)));
        }
        call.answer(connection, patience);
    }

    /** Returns false if an argument is refused here, which is then the call's outcome. */
    private boolean readArguments(Input in) {
        try {
            MessageReader reader = MessageReader.ofCall(peer, target.scope, in);
            segments = reader.segments();
            Class<?>[] types = method.getParameterTypes();
            for (int i = 0; i < types.length; i++) {
                Object argument = reader.read(types[i]);
                arguments[i] = argument;
                if (argument != null && isPrimitiveArray(argument)) {
                    arraysBefore = requireNonNullElse(arraysBefore, new @Nullable Object[types.length]);
                    arraysBefore[i] = copyOf(argument);
                }
            }
            return true;
        } catch (MalformedMessageException e) {
            throw e;
        } catch (RuntimeException e) {
            fail(e);
            return false;
        }
    }

    static boolean isPrimitiveArray(Object value) {
        return value.getClass().isArray() && value.getClass().getComponentType().isPrimitive();
    }

    private static Object copyOf(Object array) {
        Object copy = Array.newInstance(array.getClass().getComponentType(), Array.getLength(array));
        System.arraycopy(array, 0, copy, 0, Array.getLength(array));
        return copy;
    }

    private void invoke(boolean interrupted) {
        peer.running().put(id, Thread.currentThread());
        try {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            outcome = method.invoke(target.object, arguments);
        } catch (InvocationTargetException e) {
            fail(requireNonNullElse(e.getCause(), e));
        } catch (IllegalAccessException e) {
            fail(new BackplaneException("cannot call " + method + ": open its package to Backplane", e));
        } finally {
            peer.running().remove(id);
            flags |= Thread.interrupted() ? Message.INTERRUPTED : 0;
        }
    }

    private void fail(Throwable thrown) {
        outcome = thrown;
        flags |= Message.THROWN;
    }

    private void answer(Connection connection, Connection.Patience patience) throws IOException {
        try (MessageWriter answer = writeAnswer()) {
            flags |= (answer.needsReceipt() ? Message.WANTS_RECEIPT : 0) | (peer.isSpoiled() ? Message.SPOILED : 0);
            answer.send(connection, flags, patience);
            if (answer.needsReceipt()) {
                Message next = connection.receive(patience);
                while (!next.has(Message.RECEIPT)) {
                    serve(peer, connection, next, patience);
                    next = connection.receive(patience);
                }
            }
            if (!peer.isParent()) {
                closeAll(answer.copies());
            }
        }
    }

    /** A result that cannot cross becomes the exception that says so. */
    private MessageWriter writeAnswer() {
        try {
            return tryToWriteAnswer();
        } catch (RuntimeException e) {
            fail(e);
            return tryToWriteAnswer();
        }
    }

    private MessageWriter tryToWriteAnswer() {
        MessageWriter answer = new MessageWriter(peer, target.scope);
        try {
            segments.writeChanges(answer.head());
            answer.write(outcome);
            answer.write(changedArrays());
            answer.finish(false);
            return answer;
        } catch (RuntimeException e) {
            answer.close();
            throw e;
        }
    }

    private @Nullable Object @Nullable [] changedArrays() {
        if (arraysBefore == null) {
            return null;
        }
        @Nullable Object[] changed = new Object[arguments.length];
        for (int i = 0; i < changed.length; i++) {
            changed[i] =
                    arraysBefore[i] == null || Objects.deepEquals(arraysBefore[i], arguments[i]) ? null : arguments[i];
        }
        return changed;
    }

    /** A result such as a tensor is its caller's to close, and the caller has only a copy. */
    private static void closeAll(List<AutoCloseable> originals) {
        for (AutoCloseable original : originals) {
            try {
                original.close();
            } catch (Exception e) {
                Log.get().log(System.Logger.Level.WARNING, "closing a result that was copied failed", e);
            }
        }
    }
}
