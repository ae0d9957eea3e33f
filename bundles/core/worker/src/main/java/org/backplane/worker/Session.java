package org.backplane.worker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.backplane.worker.channel.Peer;
import org.backplane.worker.channel.RemoteObject;
import org.backplane.worker.channel.Scope;
import org.backplane.worker.channel.Supervisor;
import org.backplane.worker.linux.PrivateSocket;
import org.backplane.worker.wire.Schema;
import org.jspecify.annotations.Nullable;

/** One process of a worker, from its launch to its end, with the calls to it. It is thread-safe. */
final class Session implements Supervisor {
    /** The JVM's own start does not count against a program's time. */
    private static final Duration JVM_START = Duration.ofMinutes(1);

    /** A process whose sockets have ended is about to be reaped. */
    private static final Duration EXITING = Duration.ofSeconds(2);

    private record Service(String program, Class<?> type) {}

    private final Path folder;
    private final WorkerProcess process;
    private final Peer peer;
    private final Protocol.Child child;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private final Map<Service, RemoteObject> services = new ConcurrentHashMap<>();
    private final ReentrantLock ending = new ReentrantLock();
    private volatile boolean alive = true;
    private volatile boolean answered;
    private volatile boolean killed;
    private @Nullable String obituary;

    /** Launches a process, which the kernel kills when the calling thread ends. */
    Session(String name, Path classPath, Schema schema, WorkerEnvironment environment) throws IOException {
        folder = Files.createTempDirectory(environment.folder(), "process");
        PrivateSocket socket = null;
        try {
            socket = PrivateSocket.listen(folder);
            process = new WorkerProcess(name, classPath, folder, socket.descriptor());
        } catch (IOException e) {
            removeFolder();
            if (socket != null) {
                socket.close();
            }
            throw e;
        }
        peer = new Peer(process.pid(), true, schema, socket, this);
        Scope scope = Scope.plain(name, environment::loadTimeout);
        child = peer.root(Protocol.ROOT, scope).as(Protocol.Child.class);
        peer.offer(Protocol.ROOT, new ParentRoot(), scope);
        DaemonThreads.start("worker listener", peer::listen);
    }

    private final class ParentRoot implements Protocol.Parent {
        @Override
        public void ready(int socket) {
            peer.reach(socket);
            ready.complete(true);
        }

        @Override
        public void log(System.Logger.Level level, String message) {
            Log.get().log(level, process + ": " + message);
        }
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return alive;
    }

    boolean hasAnswered() {
        return answered;
    }

    @Override
    public void answered() {
        if (!answered) {
            answered = true;
        }
    }

    /** Waits until the process takes calls. */
    void awaitReady() throws IOException {
        boolean inTime = Deadline.after(JVM_START).await(CompletableFuture.anyOf(ready, process.exit()));
        if (!ready.isDone()) {
            throw new IOException(end(inTime ? Optional.empty() : Optional.of("did not start")));
        }
    }

    /**
     * Starts a program, and returns its report.
     *
     * @throws BackendUnavailableException if it refuses, or the process ends meanwhile
     */
    Object start(long id, Program program, Scope scope) {
        List<Class<?>> types = program.services();
        try {
            child.define(program.classPath(), namesOf(Stream.concat(types.stream(), program.values().stream())));
            Object report = child.start(
                    id, program.name(), program.main().getName(), namesOf(types.stream()), program.request());
            for (int i = 0; i < types.size(); i++) {
                services.put(new Service(program.name(), types.get(i)), peer.root(id - i, scope));
            }
            return report;
        } catch (BackendUnavailableException e) {
            throw e;
        } catch (Exception | LinkageError e) {
            String message =
                    "cannot load " + program.name() + ": " + (e instanceof BackplaneException ? e.getMessage() : e);
            if (alive) {
                throw new BackendUnavailableException(
                        Finding.Code.CHECK_FAILED, message, "correct that, and load it again");
            }
            throw killed
                    ? new BackendUnavailableException(
                            Finding.Code.HANGS, message, "check what it waits for, or raise backplane.probe.timeout")
                    : new BackendUnavailableException(
                            Finding.Code.CRASHES, message, "correct what its output names, or install another release");
        }
    }

    private static List<String> namesOf(Stream<Class<?>> types) {
        return types.map(Class::getName).toList();
    }

    /** Closes a program, so that it can flush what it holds. */
    void close(long id, Program program) {
        program.services().forEach(type -> services.remove(new Service(program.name(), type)));
        try {
            child.close(id);
        } catch (BackendRetiredException _) {
            // The process has ended, and the program with it.
        } catch (RuntimeException e) {
            Log.get().log(System.Logger.Level.WARNING, "closing " + program.name() + " in its worker failed", e);
        }
    }

    Optional<RemoteObject> service(String program, Class<?> type) {
        return Optional.ofNullable(services.get(new Service(program, type)));
    }

    /** Waits for the process to end, and says how it did. */
    String awaitEnd() {
        process.exit().join();
        return end(Optional.empty());
    }

    /** Each caller returns only when the live objects are retired and the process is known to be gone. */
    @Override
    public String end(Optional<String> fault) {
        alive = false;
        ending.lock();
        try {
            if (obituary == null) {
                killed = fault.isPresent() || !Deadline.after(EXITING).await(process.exit());
                process.kill();
                String how = killed ? fault.orElse("stopped answering") + ", and was killed" : process.howItEnded();
                obituary = process + " " + how + process.lastWords();
                peer.close(obituary);
                removeFolder();
            }
            return obituary;
        } finally {
            ending.unlock();
        }
    }

    private void removeFolder() {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.toList().reversed()) {
                Files.deleteIfExists(file);
            }
        } catch (IOException | UncheckedIOException _) {
            // It goes with the worker's own folder.
        }
    }
}
