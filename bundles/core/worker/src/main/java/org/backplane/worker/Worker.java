package org.backplane.worker;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Log;
import org.backplane.runtime.Platform;
import org.backplane.runtime.Threads;
import org.backplane.worker.channel.Scope;
import org.backplane.worker.wire.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A child process that runs programs for this one, and is replaced whenever it dies. It is thread-safe.
 *
 * <p>One thread does the supervising: it launches a process, starts every program in it, lets calls in, waits for its
 * end, backs off, and begins again. Calls wait while there is no process, and fail at once while none can be started.
 */
public final class Worker implements AutoCloseable {
    private static final Duration CLOSING = Duration.ofSeconds(15);

    private final String name;
    private final WorkerEnvironment environment;
    private final Schema schema = new Schema();
    private final List<Installation> installations = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private final CompletableFuture<Boolean> supervised = new CompletableFuture<>();

    /** Held while programs are started in a process, so that each is started in it exactly once. */
    private final ReentrantLock installing = new ReentrantLock();

    /** Guards the fields below, and is never held during a call. */
    private final ReentrantLock lock = new ReentrantLock();

    private final Condition changed = lock.newCondition();
    private final BackOff backOff = new BackOff();
    private volatile @Nullable Session serving;
    private @Nullable Session launched;
    private Deadline stableAt = Deadline.after(BackOff.STABLE);
    private List<Finding> startFailure = List.of();
    private String lastDeath = "";
    private long nextId = Protocol.ROOT - 1;
    private boolean supervising;

    /**
     * Makes one that has no process until its first program.
     *
     * @param name the backend or the module that it is for
     * @throws BackendUnavailableException where workers cannot run
     */
    public Worker(String name, WorkerEnvironment environment) {
        if (!isSupported()) {
            throw new BackendUnavailableException(
                    Finding.Code.CANNOT_ISOLATE,
                    "workers need Linux on x86-64 or aarch64, and this is " + System.getProperty("os.name"),
                    "take " + name + " out of backplane.isolate");
        }
        this.name = name;
        this.environment = environment;
        schema.add(Protocol.TYPES);
    }

    public static boolean isSupported() {
        return "Linux".equals(System.getProperty("os.name"))
                && Platform.current().isPresent();
    }

    /**
     * Starts a program. The first one's class path must have this class too.
     *
     * @throws BackendUnavailableException if a service has a method that cannot cross, or the program does not start
     */
    public Installation install(Program program) {
        List<String> faults = schema.add(program.services());
        if (!faults.isEmpty()) {
            String fix = "use the types that can cross, or take " + program.name() + " out of backplane.isolate";
            throw new BackendUnavailableException(
                    "cannot isolate " + program.name(),
                    faults.stream()
                            .map(fault -> new Finding(Finding.Code.CANNOT_ISOLATE, fault, fix))
                            .toList());
        }
        schema.add(program.values());
        Scope scope = new Scope(program.name(), Optional.of(program.owner()), this::selfOf, environment::callDeadline);
        Installation installation = new Installation(this, reserveIds(program), program, scope);
        Session session = session();
        installing.lock();
        try {
            installation.startIn(session);
            installations.add(installation);
        } finally {
            installing.unlock();
        }
        return installation;
    }

    private long reserveIds(Program program) {
        lock.lock();
        try {
            if (!supervising) {
                Threads.start("worker " + name, () -> supervise(program.classPath()));
                supervising = true;
            }
            long first = nextId;
            nextId -= program.services().size() + 1L;
            return first;
        } finally {
            lock.unlock();
        }
    }

    private Optional<Object> selfOf(Class<?> contract) {
        return installations.stream()
                .map(Installation::program)
                .filter(program -> program.services().contains(contract))
                .map(program -> program.self().apply(contract))
                .findFirst();
    }

    void uninstall(Installation installation) {
        installing.lock();
        try {
            Session session = serving;
            if (installations.remove(installation) && session != null) {
                installation.closeIn(session);
            }
        } finally {
            installing.unlock();
        }
    }

    /** Returns the process that serves, and waits for one if need be. */
    Session session() {
        Session session = serving;
        if (session != null && session.isAlive()) {
            return session;
        }
        lock.lock();
        try {
            while ((session = serving) == null || !session.isAlive()) {
                if (closed.isDone()) {
                    throw new BackendRetiredException("the worker of " + name + " is no longer in service");
                }
                if (!startFailure.isEmpty()) {
                    throw new BackendUnavailableException("the worker of " + name + " does not start", startFailure);
                }
                changed.await();
            }
            return session;
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        } finally {
            lock.unlock();
        }
    }

    private void supervise(Path classPath) {
        try {
            Duration pause;
            do {
                pause = runOneProcess(classPath);
            } while (!Deadline.after(pause).await(closed));
        } finally {
            supervised.complete(true);
        }
    }

    /** Returns how long to wait before the next. */
    private Duration runOneProcess(Path classPath) {
        Session session = null;
        List<Finding> failure;
        try {
            session = new Session(name, classPath, schema, environment);
            bringUp(session);
            environment.started(session.pid());
            return afterEnd(session, session.awaitEnd());
        } catch (BackendUnavailableException e) {
            failure = e.findings();
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            failure = List.of(new Finding(
                    Finding.Code.NOT_PERMITTED,
                    "cannot start a worker for " + name + ": " + e.getMessage(),
                    "give backplane.cache free space, and let this JVM start its own bin/java and read /proc"));
        }
        if (session != null) {
            session.end(Optional.of("could not start its programs"));
        }
        return afterFailedStart(failure);
    }

    private void bringUp(Session session) throws IOException {
        change(() -> launched = session);
        if (closed.isDone()) {
            throw new IOException("it is no longer in service");
        }
        session.awaitReady();
        installing.lock();
        try {
            installations.forEach(installation -> installation.startIn(session));
            change(() -> {
                serving = session;
                startFailure = List.of();
                stableAt = Deadline.after(BackOff.STABLE);
            });
        } finally {
            installing.unlock();
        }
    }

    private Duration afterEnd(Session session, String how) {
        Duration pause;
        lock.lock();
        try {
            pause = backOff.afterDeath(hasRecovered());
            serving = null;
            lastDeath = how;
        } finally {
            lock.unlock();
        }
        // Whoever installs the first program hears of a death in it, and closes this worker.
        if (!closed.isDone() && !installations.isEmpty()) {
            Log.warn(how + "; another starts " + (pause.isZero() ? "now" : "in " + pause.toMillis() + " ms"));
        }
        environment.ended(session.pid(), how);
        return pause;
    }

    private Duration afterFailedStart(List<Finding> failure) {
        if (!closed.isDone() && !installations.isEmpty()) {
            Log.warn(
                    String.valueOf(new BackendUnavailableException("the worker of " + name + " does not start", failure)
                            .getMessage()));
        }
        lock.lock();
        try {
            startFailure = failure;
            changed.signalAll();
            return backOff.afterDeath(false);
        } finally {
            lock.unlock();
        }
    }

    private boolean hasRecovered() {
        Session session = serving;
        return session != null && (session.hasAnswered() || stableAt.hasPassed());
    }

    private void change(Runnable change) {
        lock.lock();
        try {
            change.run();
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Returns the id of the process that serves now. */
    public Optional<Long> pid() {
        return Optional.ofNullable(serving).filter(Session::isAlive).map(Session::pid);
    }

    /** Returns why it is not healthy: it does not start, or it keeps dying and has answered no call since. */
    public List<Finding> findings() {
        lock.lock();
        try {
            if (!startFailure.isEmpty() || !backOff.isRepeating() || hasRecovered()) {
                return startFailure;
            }
            return List.of(new Finding(
                    Finding.Code.CRASHES,
                    "the worker of %s has died %d times in a row, and backs off; last, %s"
                            .formatted(name, backOff.deaths(), lastDeath),
                    "correct what its output names, or swap to another release"));
        } finally {
            lock.unlock();
        }
    }

    /** Ends its process, which fails any call that is still in flight. */
    @Override
    public void close() {
        Session last;
        lock.lock();
        try {
            closed.complete(true);
            changed.signalAll();
            last = launched;
            if (!supervising) {
                return;
            }
        } finally {
            lock.unlock();
        }
        if (last != null) {
            last.end(Optional.of("was no longer needed"));
        }
        Deadline.after(CLOSING).await(supervised);
    }
}
