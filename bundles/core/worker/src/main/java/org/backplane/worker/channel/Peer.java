package org.backplane.worker.channel;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.Threads;
import org.backplane.spi.DaemonThreads;
import org.backplane.worker.linux.PrivateSocket;
import org.backplane.worker.memory.Mappings;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.Schema;

/**
 * The other process, as a parent sees its worker and a worker its parent. Each listens for the other's calls, and they
 * start from a few root objects whose ids are negative and known to both. It is thread-safe.
 */
public final class Peer {
    private static final Duration ACCEPT_PAUSE = Duration.ofMillis(100);

    private final long pid;
    private final boolean parent;
    private final Schema schema;
    private final PrivateSocket socket;
    private final Supervisor supervisor;
    private final Connections connections;
    private final Mappings mappings;
    private final Exports exports = new Exports();
    private final Imports imports = new Imports(this);
    private final Notices notices = new Notices(this);
    private final Futures futures = new Futures();
    private final AtomicLong callIds = new AtomicLong();
    private final Map<Long, Thread> running = new ConcurrentHashMap<>();
    private final Map<Throwable, Object> originals = Collections.synchronizedMap(new WeakHashMap<>());
    private volatile Optional<String> ending = Optional.empty();
    private volatile boolean spoiled;

    /**
     * Takes a listening socket over.
     *
     * @param parent whether this process is the parent of the two
     */
    public Peer(long pid, boolean parent, Schema schema, PrivateSocket socket, Supervisor supervisor) {
        this.pid = pid;
        this.parent = parent;
        this.schema = schema;
        this.socket = socket;
        this.supervisor = supervisor;
        this.connections = new Connections(pid);
        this.mappings = new Mappings(pid, false);
        schema.add(List.of(Notices.Receiver.class, Futures.Source.class, Object[].class));
        exports.addRoot(Notices.ID, notices.receiver(), Scope.plain("a worker", () -> Duration.ZERO));
    }

    /** Sets the descriptor of the other process's listening socket. */
    public void reach(int descriptor) {
        connections.reach(descriptor);
    }

    /** Lets the other process call an object under a negative id. */
    public void offer(long id, Object root, Scope scope) {
        exports.addRoot(id, root, scope);
    }

    public void withdraw(long id) {
        exports.removeRoot(id);
    }

    /** Returns what the other process offers under an id. */
    public RemoteObject root(long id, Scope scope) {
        return new RemoteObject(this, id, scope);
    }

    /** Has every later answer ask the parent to replace this worker. */
    public void spoil() {
        spoiled = true;
    }

    /** Serves the other process's calls, each connection on a thread of its own, until {@link #close}. */
    public void listen() {
        while (socket.channel().isOpen()) {
            try {
                SocketChannel channel = socket.channel().accept();
                Connection connection = connections.add(channel);
                Threads.start("worker call", () -> serve(connection));
            } catch (IOException | BackplaneException _) {
                LockSupport.parkNanos(socket.channel().isOpen() ? ACCEPT_PAUSE.toNanos() : 0); // Out of descriptors.
            }
        }
    }

    private void serve(Connection connection) {
        try {
            while (true) {
                IncomingCall.serve(this, connection, connection.receive(Connection.ENDLESS), Connection.ENDLESS);
            }
        } catch (MalformedMessageException e) {
            supervisor.end(Optional.of("sent a malformed message (" + e.getMessage() + ")"));
        } catch (IOException _) {
            // The other process needs this connection no longer, or has ended.
        } finally {
            connections.giveBack(connection, false);
        }
    }

    /** Fails the calls in flight, and retires the live objects with a reason. The other process has ended. */
    public void close(String reason) {
        ending = Optional.of(reason);
        connections.close();
        notices.close();
        try {
            socket.close();
        } catch (IOException _) {
            // Its descriptor is released all the same.
        }
        imports.retire(reason);
        exports.clear();
        // Not on this thread, which the failed calls wait for.
        DaemonThreads.start("worker futures", () -> futures.fail(reason));
    }

    public long pid() {
        return pid;
    }

    /** Returns how the other process has ended. */
    Optional<String> ending() {
        return ending;
    }

    boolean isParent() {
        return parent;
    }

    boolean isSpoiled() {
        return spoiled;
    }

    Schema schema() {
        return schema;
    }

    Supervisor supervisor() {
        return supervisor;
    }

    Connections connections() {
        return connections;
    }

    /** A worker keeps its parent's blocks mapped. A parent keeps none, since a worker sends each once. */
    Mappings mappings() {
        return parent ? new Mappings(pid, false) : mappings;
    }

    Exports exports() {
        return exports;
    }

    Imports imports() {
        return imports;
    }

    Futures futures() {
        return futures;
    }

    Notices notices() {
        return notices;
    }

    long nextCallId() {
        return callIds.incrementAndGet();
    }

    /** Returns the threads that run the other process's calls, by the ids of those. */
    Map<Long, Thread> running() {
        return running;
    }

    /** Returns, for each exception that came from the parent, the reference to its original. */
    Map<Throwable, Object> originals() {
        return originals;
    }
}
