package org.backplane.worker.channel;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.backplane.api.BackplaneException;
import org.backplane.worker.linux.PrivateSocket;

/** All connections to the other process: a pool for this one's calls, and those on which it serves. It is thread-safe. */
final class Connections {
    /** Each call in flight takes a thread of the other process. Further callers wait. */
    static final int MOST_CALLS = 256;

    private static final int MOST_IDLE = 16;

    private final long pid;
    private final Semaphore permits = new Semaphore(MOST_CALLS);
    private final Set<Connection> open = new HashSet<>();
    private final Deque<Connection> idle = new ArrayDeque<>();

    /** A call from within an incoming one goes back on that one's connection, and so runs on the thread that waits. */
    private final Map<Thread, Connection> serving = new ConcurrentHashMap<>();

    private volatile int address = -1;
    private boolean closed;

    Connections(long pid) {
        this.pid = pid;
    }

    /** The use of a connection for one call. Unless the call has left it {@link #reusable}, it is closed. */
    final class Loan implements AutoCloseable {
        private final Connection connection;
        private final boolean nested;
        private final boolean counted;
        private boolean reusable;

        private Loan(Connection connection, boolean nested, boolean counted) {
            this.connection = connection;
            this.nested = nested;
            this.counted = counted;
        }

        Connection connection() {
            return connection;
        }

        void reusable() {
            reusable = true;
        }

        @Override
        public void close() {
            if (counted) {
                permits.release();
            }
            if (!nested) {
                giveBack(connection, reusable);
            } else if (!reusable) {
                connection.abandon();
            }
        }
    }

    /** Sets the descriptor of the other process's listening socket. */
    void reach(int descriptor) {
        address = descriptor;
    }

    /** With {@code ordinary} false, the call gets a connection of its own at once, as one that ends others must. */
    Loan borrow(boolean ordinary) throws IOException {
        Connection enclosing = ordinary ? serving.get(Thread.currentThread()) : null;
        if (enclosing != null) {
            return new Loan(enclosing, true, false);
        }
        if (ordinary) {
            permits.acquireUninterruptibly();
        }
        try {
            return new Loan(take(), false, ordinary);
        } catch (IOException | RuntimeException e) {
            permits.release(ordinary ? 1 : 0);
            throw e;
        }
    }

    private Connection take() throws IOException {
        synchronized (this) {
            if (!idle.isEmpty()) {
                return idle.pop();
            }
            if (closed) {
                throw new IOException("the other process has ended");
            }
        }
        return add(PrivateSocket.connect(pid, address));
    }

    /** Takes a channel over. The caller must end with {@link #giveBack}. */
    synchronized Connection add(SocketChannel channel) throws IOException {
        // Calls that pass an interrupt on, and those that this process serves, come on top of its own.
        if (closed || open.size() >= 4 * MOST_CALLS) {
            channel.close();
            throw new IOException("no more connections are taken");
        }
        try {
            Connection connection = new Connection(channel);
            open.add(connection);
            return connection;
        } catch (IOException e) {
            throw new BackplaneException("cannot open a connection to process " + pid + ": " + e.getMessage(), e);
        }
    }

    synchronized void giveBack(Connection connection, boolean reusable) {
        if (reusable && !closed && idle.size() < MOST_IDLE) {
            idle.push(connection);
        } else {
            open.remove(connection);
            connection.close();
        }
    }

    void whileServing(Connection connection, Runnable call) {
        Connection outer = serving.put(Thread.currentThread(), connection);
        try {
            call.run();
        } finally {
            serving.compute(Thread.currentThread(), (_, _) -> outer);
        }
    }

    /** Closes the idle connections, and has the users of the others close theirs. */
    synchronized void close() {
        closed = true;
        while (!idle.isEmpty()) {
            giveBack(idle.pop(), false);
        }
        open.forEach(Connection::abandon);
    }
}
