package org.backplane.runtime;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A time limit that several waits share. They put off an interrupt, since a drain must not be cut short by one. */
public record Deadline(long nanoTime) {
    public static final Deadline PASSED = new Deadline(System.nanoTime() - 1);

    public static Deadline after(Duration limit) {
        return new Deadline(System.nanoTime() + limit.toNanos());
    }

    public long nanosLeft() {
        return Math.max(0, nanoTime - System.nanoTime());
    }

    public boolean hasPassed() {
        return System.nanoTime() - nanoTime > 0;
    }

    /** Returns whether the future completed in time. */
    public boolean await(Future<?> future) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    future.get(nanoTime - System.nanoTime(), TimeUnit.NANOSECONDS);
                    return true;
                } catch (InterruptedException e) {
                    interrupted = true;
                } catch (ExecutionException e) {
                    Log.get().log(System.Logger.Level.WARNING, "a background task failed", e.getCause());
                    return true;
                } catch (TimeoutException e) {
                    return false;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
