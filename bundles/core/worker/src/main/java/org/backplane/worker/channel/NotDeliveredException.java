package org.backplane.worker.channel;

/** Thrown where the other process had ended before it read a call, so that none of the call has run. */
public final class NotDeliveredException extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotDeliveredException(String howItEnded) {
        super(howItEnded);
    }
}
