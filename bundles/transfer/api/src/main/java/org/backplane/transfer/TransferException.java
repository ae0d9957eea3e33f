package org.backplane.transfer;

import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/** Thrown when a peer or a file cannot be reached. */
public final class TransferException extends BackplaneException {
    private static final long serialVersionUID = 1;

    private final String target;

    public TransferException(String target, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.target = target;
    }

    /** Returns the name of the peer, or of the file's region. */
    public String target() {
        return target;
    }
}
