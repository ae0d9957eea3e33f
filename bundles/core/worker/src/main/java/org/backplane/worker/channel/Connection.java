package org.backplane.worker.channel;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.backplane.worker.wire.Input;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.Output;

/**
 * One socket between the two processes, which one thread on each side uses at a time. A call has it to itself, with its
 * callbacks and the calls within those, so no thread stands between a caller and its answer.
 *
 * <p>It waits in a selector, since an interrupt would close a channel that blocks.
 */
final class Connection implements AutoCloseable {
    private static final int HEADER = Integer.BYTES + 1;
    private static final int BUFFER = 64 << 10;

    /** What a thread does each time before it waits. */
    interface Patience {
        /** Returns how many milliseconds to wait at most, or 0 for no limit. It must clear the thread's interrupt. */
        long beforeWait() throws IOException;
    }

    /** The patience of a thread that serves calls, between two of them. */
    static final Patience ENDLESS = () -> {
        Thread.interrupted();
        return 0;
    };

    private final SocketChannel channel;
    private final Selector selector;
    private final SelectionKey key;
    private final ByteBuffer incoming =
            ByteBuffer.allocate(BUFFER).order(ByteOrder.nativeOrder()).flip();
    private final ByteBuffer outgoing = ByteBuffer.allocate(BUFFER).order(ByteOrder.nativeOrder());
    private volatile boolean abandoned;

    /** Takes a channel over, also if this fails. */
    Connection(SocketChannel channel) throws IOException {
        this.channel = channel;
        try {
            channel.configureBlocking(false);
            this.selector = Selector.open();
            this.key = channel.register(selector, SelectionKey.OP_READ);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Sends one message, whose body is the parts in turn. */
    void send(int flags, Patience patience, ByteBuffer... parts) throws IOException {
        int length = 0;
        for (ByteBuffer part : parts) {
            length += part.remaining();
        }
        outgoing.clear().putInt(length).put((byte) flags);
        for (ByteBuffer part : parts) {
            while (move(part, outgoing)) {
                flush(patience);
            }
        }
        flush(patience);
    }

    private void flush(Patience patience) throws IOException {
        outgoing.flip();
        for (channel.write(outgoing); outgoing.hasRemaining(); channel.write(outgoing)) {
            await(SelectionKey.OP_WRITE, patience);
        }
        outgoing.clear();
    }

    /**
     * Waits for the next message. Memory is taken as its bytes arrive, whatever length it claims.
     *
     * @throws EOFException if the other process has read all that was sent, and will not answer
     */
    Message receive(Patience patience) throws IOException {
        while (incoming.remaining() < HEADER) {
            fill(patience);
        }
        int length = incoming.getInt();
        int flags = incoming.get();
        MalformedMessageException.check(length >= 0 && length <= Output.LARGEST + BUFFER, "its length is impossible");
        ByteBuffer body = ByteBuffer.allocate(Math.min(length, BUFFER));
        for (move(incoming, body); body.position() < length; move(incoming, body)) {
            if (body.hasRemaining()) {
                fill(patience);
            } else {
                body = ByteBuffer.allocate(Math.min(length, 2 * body.capacity()))
                        .put(body.flip());
            }
        }
        return new Message(flags, new Input(body.flip()));
    }

    private void fill(Patience patience) throws IOException {
        incoming.compact();
        try {
            for (int count = 0; count == 0; ) {
                boolean lastLook = abandoned;
                if (!lastLook) {
                    select(SelectionKey.OP_READ, patience);
                }
                count = channel.read(incoming);
                if (count < 0 || (count == 0 && lastLook)) {
                    throw new EOFException();
                }
            }
        } finally {
            incoming.flip();
        }
    }

    private void await(int operation, Patience patience) throws IOException {
        if (abandoned) {
            throw new IOException("the other process has ended");
        }
        select(operation, patience);
    }

    private void select(int operation, Patience patience) throws IOException {
        key.interestOps(operation);
        selector.select(_ -> {}, patience.beforeWait());
    }

    /** Moves as many bytes as fit, and returns whether some are left. */
    private static boolean move(ByteBuffer from, ByteBuffer to) {
        int count = Math.min(from.remaining(), to.remaining());
        to.put(to.position(), from, from.position(), count).position(to.position() + count);
        return from.position(from.position() + count).hasRemaining();
    }

    /** Makes its user stop waiting. Any thread may call this. A process that the worker forked may keep the socket. */
    void abandon() {
        abandoned = true;
        selector.wakeup();
    }

    @Override
    public void close() {
        try (channel) {
            selector.close();
        } catch (IOException _) {
            // The descriptors are released all the same.
        }
    }
}
