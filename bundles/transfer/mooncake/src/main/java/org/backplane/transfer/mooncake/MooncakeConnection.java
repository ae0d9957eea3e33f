package org.backplane.transfer.mooncake;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.backplane.api.NativeCallException;
import org.backplane.transfer.spi.Engine;
import org.backplane.transfer.spi.Engine.Direction;
import org.backplane.transfer.spi.Engine.Operation;
import org.backplane.transfer.spi.Engine.Span;
import org.jspecify.annotations.Nullable;

/** One peer of a Mooncake engine. */
final class MooncakeConnection implements Engine.Connection {
    static final String GONE = "the peer has probably ended: load its new descriptor once it runs again";

    /** Mooncake looks through a whole batch for each finished request, so large ones would take quadratic time. */
    private static final int REQUESTS_PER_BATCH = 128;

    /** Its TCP transport queues 1,024 requests for each peer, and fails those that find no room for a second. */
    private static final int BATCHES_IN_FLIGHT = 7;

    private final MooncakeBinding mooncake;
    private final MemorySegment engine;
    private final String agent;
    private final Semaphore room = new Semaphore(BATCHES_IN_FLIGHT * REQUESTS_PER_BATCH);
    private final Segments.Segment segment;

    MooncakeConnection(MooncakeBinding mooncake, MemorySegment engine, String agent, Segments.Segment segment) {
        this.mooncake = mooncake;
        this.engine = engine;
        this.agent = agent;
        this.segment = segment;
    }

    @Override
    public void refresh(byte[] metadata) {
        // The metadata is the address, which stays. Over TCP it is the peer that looks its registrations up.
    }

    @Override
    public Operation start(Direction direction, List<Span> spans, byte @Nullable [] notification) {
        int opcode = direction == Direction.READ ? MooncakeBinding.OPCODE_READ : MooncakeBinding.OPCODE_WRITE;
        return new Run(opcode, spans, notification);
    }

    @Override
    public void send(byte[] message) {
        try (Arena arena = Arena.ofConfined()) {
            MooncakeBinding.Message texts = new MooncakeBinding.Message(
                    arena.allocateFrom(agent),
                    arena.allocateFrom(Base64.getEncoder().encodeToString(message)));
            int status = mooncake.genNotifyInEngine(engine, segment.id(), texts);
            if (status != 0) {
                throw new NativeCallException("genNotifyInEngine", status, GONE);
            }
        }
    }

    @Override
    public void close() {
        segment.close();
    }

    /** One of Mooncake's batches, of which the first requests have ended. */
    private static final class Part {
        final long id;
        final int size;
        int ended;

        Part(long id, int size) {
            this.id = id;
            this.size = size;
        }
    }

    /** One transfer, which is fed to Mooncake as there is room. */
    private final class Run implements Operation {
        private final int opcode;
        private final List<Span> spans;
        private final byte @Nullable [] notification;
        private final Deque<Part> inFlight = new ArrayDeque<>();
        private int submitted;
        private @Nullable NativeCallException failure;
        private @Nullable Operation notifying;

        Run(int opcode, List<Span> spans, byte @Nullable [] notification) {
            this.opcode = opcode;
            this.spans = spans;
            this.notification = notification;
        }

        @Override
        public boolean poll() {
            while (!inFlight.isEmpty() && tryFree(inFlight.getFirst())) {
                room.release(inFlight.removeFirst().size);
            }
            while (failure == null && submitted < spans.size()) {
                int size = Math.min(REQUESTS_PER_BATCH, spans.size() - submitted);
                if (!room.tryAcquire(size)) {
                    return false;
                }
                submit(size);
            }
            if (!inFlight.isEmpty()) {
                return false;
            }
            if (failure != null) {
                throw failure;
            }
            if (notification == null) {
                return true;
            }
            // Not attached to the batch: Mooncake would then wait for the peer inside a poll, and hide a failure.
            if (notifying == null) {
                byte[] message = notification;
                notifying = Operation.calling(() -> send(message));
            }
            return notifying.poll();
        }

        private void submit(int size) {
            MooncakeBinding.Request[] requests = spans.subList(submitted, submitted + size).stream()
                    .map(span -> new MooncakeBinding.Request(
                            opcode,
                            MemorySegment.ofAddress(span.localAddress()),
                            segment.id(),
                            span.remoteAddress(),
                            span.bytes()))
                    .toArray(MooncakeBinding.Request[]::new);
            submitted += size;
            long id = mooncake.allocateBatchID(engine, size);
            if (id == MooncakeBinding.INVALID_BATCH) {
                room.release(size);
                fail("allocateBatchID", -1, MooncakeEngine.SEE_LOG);
                return;
            }
            inFlight.add(new Part(id, size)); // Also after a failure, as some requests may have started.
            int status = mooncake.submitTransfer(engine, id, requests, size);
            if (status != 0) {
                fail("submitTransfer", status, GONE);
            }
        }

        private boolean tryFree(Part part) {
            MooncakeBinding.Status[] task = new MooncakeBinding.Status[1];
            for (; part.ended < part.size; part.ended++) {
                int status = mooncake.getTransferStatus(engine, part.id, part.ended, task);
                if (status != 0) {
                    fail("getTransferStatus", status, MooncakeEngine.SEE_LOG);
                } else if (mayStillMove(task[0].status())) {
                    return false;
                } else if (task[0].status() != MooncakeBinding.STATUS_COMPLETED) {
                    fail("getTransferStatus", task[0].status(), GONE);
                }
            }
            // It refuses while any request is running, and so has the last word on whether the memory is free.
            if (mooncake.freeBatchID(engine, part.id) == 0) {
                return true;
            }
            part.ended = 0;
            return false;
        }

        private void fail(String function, int status, String text) {
            if (failure == null) {
                failure = new NativeCallException(function, status, text);
            }
        }
    }

    /** Mooncake's timeout is a report on a request, and does not stop it. */
    private static boolean mayStillMove(int state) {
        return state == MooncakeBinding.STATUS_WAITING
                || state == MooncakeBinding.STATUS_PENDING
                || state == MooncakeBinding.STATUS_TIMEOUT;
    }
}
