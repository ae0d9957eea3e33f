package org.backplane.runtime;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.backplane.api.GenerationStatus.State;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Drains and releases one generation of a backend or a kernel module. It is thread-safe.
 *
 * <p>The generation ends when the count of its root handle reaches zero. Counts are held by its name until it is
 * superseded, by the gate until the calls through that name have drained, by each live object, and by each generation
 * that is built on it.
 */
public final class GenerationLifecycle {
    /** What the generation has acquired. */
    @ConsumerType
    public interface Contents {
        /** Runs once the last call through the gate has returned. Live objects may still be open. */
        default void drained() {}

        /**
         * Gives everything back, on a thread of its own.
         *
         * @return tells whether the generation's code is still mapped. It outlasts the generation's bundle.
         */
        BooleanSupplier release();
    }

    /** How long a swap waits for the old generation, so that its report usually shows that one unloaded. */
    private static final Duration COURTESY = Duration.ofSeconds(1);

    private final String subject;
    private final Supplier<Duration> drainLimit;
    private final Contents contents;
    private final Gate gate = new Gate();
    private final Handle<AutoCloseable> root;
    private final AtomicBoolean gateClosed = new AtomicBoolean();
    private final AtomicReference<State> state = new AtomicReference<>(State.SERVING);
    private final CompletableFuture<Boolean> callsEnded = new CompletableFuture<>();
    private final CompletableFuture<State> ended = new CompletableFuture<>();
    private volatile String description;
    private volatile Runnable onChange = () -> {};
    private volatile Optional<Long> pid = Optional.empty();
    private volatile boolean releasing;
    private volatile @Nullable BooleanSupplier stillMapped;

    /**
     * Begins a generation's life.
     *
     * @param subject what messages call the backend or the module
     * @param drainLimit how long a call may go on in a superseded generation before it is reported
     */
    public GenerationLifecycle(String subject, Supplier<Duration> drainLimit, Contents contents) {
        this.subject = subject;
        this.description = subject;
        this.drainLimit = drainLimit;
        this.contents = contents;
        // The last count can be dropped anywhere, even in a callback with the library's own frames below it.
        this.root = Handle.root(subject, gate, () -> {
            releasing = true;
            inBackground("unload", this::release);
        });
        root.enter(); // For the gate.
    }

    public Gate gate() {
        return gate;
    }

    public Handle<AutoCloseable> root() {
        return root;
    }

    public State state() {
        return requireNonNull(state.get());
    }

    /** Completes when no call is inside the gate, and none will be. */
    public CompletableFuture<Boolean> callsEnded() {
        return callsEnded;
    }

    /** Completes with the final state, after the listener has heard of it. */
    public CompletableFuture<State> ended() {
        return ended;
    }

    /** Sets the listener for the changes that happen in the background: an overdue drain, and the end. */
    public void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Notes the process of the worker that the generation is in, or that the worker has none now. */
    public void runsIn(Optional<Long> process) {
        pid = process;
        onChange.run();
    }

    Optional<Long> pid() {
        return pid;
    }

    void numbered(long id) {
        description = "generation " + id + " of " + subject;
    }

    /** Returns nothing until the generation has ended, and then the test for whether its code is still mapped. */
    Optional<BooleanSupplier> remains() {
        return Optional.ofNullable(stillMapped);
    }

    /** Notes that no route leads here any more. */
    public void markDraining() {
        state.compareAndSet(State.SERVING, State.DRAINING);
    }

    /** Lets the generation end once its calls have returned and its live objects are closed. */
    public void supersede() {
        closeGate();
        root.abandon();
    }

    /** Refuses new calls, and drains the running ones in the background. Every route must have left. */
    public void closeGate() {
        if (!gateClosed.getAndSet(true)) {
            markDraining();
            gate.close();
            inBackground("drain", this::drain);
        }
    }

    private void drain() {
        try {
            if (!gate.awaitIdle(drainLimit.get())) {
                markOverdue();
                gate.awaitIdle(ChronoUnit.FOREVER.getDuration());
            }
            contents.drained();
            root.exit();
            callsEnded.complete(true);
        } catch (InterruptedException e) {
            markOverdue(); // Calls may still be inside, so it must never be released.
        }
    }

    /** Reports that a call has outlasted the drain. The generation is resident until that call returns. */
    public void markOverdue() {
        if (state.compareAndSet(State.DRAINING, State.RESIDENT)) {
            Log.warn(description + " stays resident until a call returns that has outlasted backplane.swap.drain ("
                    + drainLimit.get().toMillis() + " ms)");
            onChange.run();
        }
    }

    /** Waits briefly for the calls of a superseded generation, and for its end if nothing else holds it. */
    public void awaitUnlessHeld() {
        if (!gate.holdsCurrentThread() && Deadline.after(COURTESY).await(callsEnded) && releasing) {
            Deadline.after(COURTESY).await(ended);
        }
    }

    private void release() {
        BooleanSupplier mapped = () -> true;
        State last = State.RESIDENT;
        try {
            mapped = contents.release();
            last = mapped.getAsBoolean() ? State.RESIDENT : State.UNLOADED;
        } catch (RuntimeException e) {
            Log.get().log(Level.WARNING, "unloading " + description + " failed", e);
        } finally {
            state.set(last);
            stillMapped = mapped;
            onChange.run();
            ended.complete(last);
        }
    }

    /** With no thread to be had the generation stays, since the caller's thread may be inside the library. */
    private void inBackground(String job, Runnable task) {
        try {
            Threads.start(job + " " + subject, task);
        } catch (OutOfMemoryError e) {
            state.set(State.RESIDENT);
            Log.warn(description + " stays resident, since no thread could be started to " + job + " it: " + e);
        }
    }
}
