package org.backplane.transfer;

import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/** Thrown when a peer or a file cannot be reached. */
public final class TransferException extends BackplaneException {
    private static final long serialVersionUID = 1;

    /** How it crosses from a worker. Its cause follows by itself. */
    record WireForm(String target, String message) {
        static WireForm of(TransferException e) {
            return new WireForm(e.target, String.valueOf(e.getMessage()));
        }

        TransferException restore() {
            return new TransferException(target, message);
        }
    }

    private final String target;

    public TransferException(String target, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.target = target;
    }

    private TransferException(String target, String message) {
        super(message);
        this.target = target;
    }

    /** Returns the name of the peer, or of the file's region. */
    public String target() {
        return target;
    }
}
