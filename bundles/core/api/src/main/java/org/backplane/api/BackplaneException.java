package org.backplane.api;

import org.jspecify.annotations.Nullable;

/** The base of Backplane's errors. Each has a message that is meant to be shown to people as it is. */
public class BackplaneException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BackplaneException(String message) {
        super(message);
    }

    public BackplaneException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
