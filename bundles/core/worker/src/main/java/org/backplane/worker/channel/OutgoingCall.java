package org.backplane.worker.channel;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Array;
import java.time.Duration;
import java.util.Optional;
import org.backplane.api.BackplaneException;
import org.backplane.api.KeepsMemory;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.Schema;
import org.jspecify.annotations.Nullable;

/** One call to the other process, on the caller's own thread, which also runs the call's callbacks. */
final class OutgoingCall implements Connection.Patience {
    /** Most calls have ended by then, and never look at the deadline's setting. */
    private static final long FIRST_WAIT_MILLIS = 20;

    private static final long LONGEST_WAIT_MILLIS = 1000;

    /** Thrown from a wait when the deadline has passed. */
    private static final class Overdue extends IOException {
        private static final long serialVersionUID = 1;

        Overdue(Duration deadline) {
            super("did not answer within the deadline of " + deadline.toMillis() + " ms");
        }
    }

    private final RemoteObject target;
    private final Peer peer;
    private final Schema.Operation operation;
    private final long id;
    private long start = System.nanoTime();

    /** Whether the caller was interrupted, and the thread that runs the call has not been told. */
    private boolean interrupted;

    private boolean heardFrom;

    OutgoingCall(RemoteObject target, Schema.Operation operation) {
        this.target = target;
        this.peer = target.peer;
        this.operation = operation;
        this.id = peer.nextCallId();
    }

    @Nullable
    Object run(@Nullable Object[] arguments) throws Throwable {
        if (peer.ending().isPresent()) {
            throw new NotDeliveredException(peer.ending().get());
        }
        try (MessageWriter request = new MessageWriter(peer, target.scope)) {
            request.head().putLong(id);
            request.head().putLong(target.id);
            request.head().putLong(operation.key());
            for (Object argument : arguments) {
                request.write(argument);
            }
            if (request.stagesMemory() && operation.method().isAnnotationPresent(KeepsMemory.class)) {
                throw new IllegalArgumentException(
                        "%s keeps its memory, and a worker would have only a copy of this segment: use that of a large tensor from Tensor.allocate, or take %s out of backplane.isolate"
                                .formatted(operation.method().getName(), target.scope.name()));
            }
            request.finish(true);
            Outcome outcome = exchange(request, arguments);
            if (outcome.thrown) {
                throw (Throwable) requireNonNull(outcome.value);
            }
            return outcome.value;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private record Outcome(@Nullable Object value, boolean thrown) {}

    private Outcome exchange(MessageWriter request, @Nullable Object[] arguments) {
        try (Connections.Loan loan = peer.connections().borrow(target.id != Notices.ID)) {
            Connection connection = loan.connection();
            start = System.nanoTime();
            interrupted = Thread.interrupted();
            request.send(connection, Message.CALL | (interrupted ? Message.INTERRUPTED : 0), this);
            Message answer = awaitAnswer(connection);
            interrupted |= answer.has(Message.INTERRUPTED);
            Outcome outcome = read(answer, request, arguments);
            if (answer.has(Message.WANTS_RECEIPT)) {
                connection.send(Message.RECEIPT, this);
            }
            loan.reusable();
            if (answer.has(Message.SPOILED)) {
                peer.supervisor().end(Optional.of("reported that it cannot go on"));
            } else if (target.scope.owner().isPresent()) {
                peer.supervisor().answered();
            }
            return outcome;
        } catch (MalformedMessageException e) {
            throw lost(Optional.of("sent a malformed message (" + e.getMessage() + ")"));
        } catch (Overdue e) {
            throw lost(Optional.ofNullable(e.getMessage()));
        } catch (IOException e) {
            // A socket that ends with unread bytes is reset, and one whose bytes were all read only ends.
            if (heardFrom || e instanceof EOFException) {
                throw lost(Optional.empty());
            }
            throw new NotDeliveredException(peer.supervisor().end(Optional.empty()));
        }
    }

    private BackplaneException lost(Optional<String> fault) {
        return new BackplaneException(peer.supervisor().end(fault));
    }

    private Message awaitAnswer(Connection connection) throws IOException {
        boolean sentWithCall = interrupted;
        interrupted = false;
        try {
            while (true) {
                Message message = connection.receive(this);
                heardFrom = true;
                if (!message.has(Message.CALL)) {
                    sentWithCall = false;
                    return message;
                }
                long before = System.nanoTime();
                IncomingCall.serve(peer, connection, message, this);
                start += System.nanoTime() - before; // A callback's time is not the worker's.
            }
        } finally {
            interrupted |= sentWithCall;
        }
    }

    private Outcome read(Message answer, MessageWriter request, @Nullable Object[] arguments) {
        try {
            request.takeChanges(answer.body());
            MessageReader reader = MessageReader.ofAnswer(target, answer.body());
            boolean thrown = answer.has(Message.THROWN);
            Object value =
                    reader.read(thrown ? Throwable.class : operation.method().getReturnType());
            MalformedMessageException.check(value != null || !thrown, "it throws nothing");
            takeArrays(reader, arguments);
            return new Outcome(value, thrown);
        } catch (MalformedMessageException e) {
            throw e;
        } catch (RuntimeException e) {
            return new Outcome(e, true); // A value's constructor has refused it, or the caller's memory was closed.
        }
    }

    /** Copies back the arrays of numbers among the arguments that the call has changed. */
    private static void takeArrays(MessageReader reader, @Nullable Object[] arguments) {
        Object[] changed = (Object[]) reader.read(Object[].class);
        for (int i = 0; changed != null && i < Math.min(changed.length, arguments.length); i++) {
            Object own = arguments[i];
            if (changed[i] != null) {
                if (own == null
                        || !IncomingCall.isPrimitiveArray(own)
                        || own.getClass() != changed[i].getClass()
                        || Array.getLength(own) != Array.getLength(changed[i])) {
                    throw new MalformedMessageException("an argument has become another");
                }
                System.arraycopy(changed[i], 0, own, 0, Array.getLength(own));
            }
        }
    }

    /** Passes an interrupt on, and enforces the deadline. */
    @Override
    public long beforeWait() throws IOException {
        interrupted |= Thread.interrupted();
        if (interrupted && target.id != Notices.ID) {
            interrupted = !peer.notices().interrupt(id, target.scope);
        }
        long waited = Duration.ofNanos(System.nanoTime() - start).toMillis();
        if (waited < FIRST_WAIT_MILLIS) {
            return FIRST_WAIT_MILLIS;
        }
        Duration deadline = target.scope.deadline().get();
        long left = deadline.isZero() ? Long.MAX_VALUE : deadline.toMillis() - waited;
        if (left <= 0) {
            throw new Overdue(deadline);
        }
        return Math.min(left, interrupted ? FIRST_WAIT_MILLIS : LONGEST_WAIT_MILLIS);
    }
}
