package org.backplane.transfer.spi;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.runtime.Log;
import org.backplane.transfer.Transfer;
import org.backplane.transfer.TransferException;
import org.jspecify.annotations.Nullable;

/** One transfer. Whoever looks at it drives it: a caller, or else the agent's {@link Watcher}. */
final class CheckedTransfer implements Transfer {
    private final Submission submission;
    private final Watcher watcher;
    private final long startedAt = System.nanoTime();
    private final Lock polling = new ReentrantLock();
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private Engine.@Nullable Operation operation;

    private boolean watched;

    private volatile boolean hasFuture;

    private CheckedTransfer(Submission submission, Watcher watcher) {
        this.submission = submission;
        this.watcher = watcher;
    }

    static CheckedTransfer start(Submission submission, Watcher watcher) {
        CheckedTransfer transfer = new CheckedTransfer(submission, watcher);
        transfer.advance(); // No other thread has it yet.
        if (transfer.state() == State.RUNNING) {
            transfer.watched = true;
            watcher.add(transfer);
        }
        return transfer;
    }

    @Override
    public long byteSize() {
        return submission.bytes();
    }

    @Override
    public State poll() {
        if (!ended.isDone() && polling.tryLock()) {
            try {
                advance();
            } finally {
                polling.unlock();
            }
        }
        return state();
    }

    private State state() {
        if (!ended.isDone()) {
            return State.RUNNING;
        }
        return ended.isCompletedExceptionally() ? State.FAILED : State.DONE;
    }

    private void advance() {
        if (ended.isDone()) {
            return;
        }
        TransferException failure = null;
        try {
            if (operation == null) {
                operation = submission.start();
            }
            if (!operation.poll()) {
                return;
            }
        } catch (RuntimeException e) {
            failure = submission.failure(e);
        }
        // First, so that a caller who sees the end can close its agent and then its arena.
        release();
        if (failure == null) {
            ended.complete(null);
        } else {
            ended.completeExceptionally(failure);
        }
    }

    private void release() {
        operation = null;
        if (watched) {
            watcher.remove(this);
        }
        try {
            submission.release();
        } catch (RuntimeException e) {
            Log.get().log(System.Logger.Level.WARNING, "releasing after " + submission + " failed", e);
        }
    }

    @Override
    public void await(Duration timeout) throws InterruptedException, TimeoutException {
        Backoff backoff = new Backoff(timeout);
        while (poll() == State.RUNNING) {
            if (!backoff.pause()) {
                throw new TimeoutException("%s has not ended after %d ms. It goes on and keeps its memory: wait again"
                        .formatted(submission, TimeUnit.MILLISECONDS.convert(timeout)));
            }
        }
        if (ended.isCompletedExceptionally() && ended.exceptionNow() instanceof TransferException failed) {
            // A new one, so that the trace shows this caller.
            throw new TransferException(failed.target(), requireNonNull(failed.getMessage()), failed.getCause());
        }
    }

    @Override
    public CompletableFuture<@Nullable Void> future() {
        if (ended.isDone()) {
            return ended.copy();
        }
        hasFuture = true;
        watcher.wake();
        // On a thread of its own, so that the caller's actions hold up no other transfer.
        return ended.whenCompleteAsync((_, _) -> {}, Thread::startVirtualThread);
    }

    /** Returns how many nanoseconds the watcher may leave it alone. */
    long patience() {
        long pause = Backoff.pauseAfter(System.nanoTime() - startedAt);
        return hasFuture ? pause : Math.max(pause, Watcher.TICK_NANOS);
    }

    @Override
    public String toString() {
        return submission + ": " + state();
    }
}
