package org.backplane.api;

/** Thrown on use of a {@link LiveObject} that was closed because its backend was stopped, updated or disabled. */
public final class BackendRetiredException extends BackplaneException {
    private static final long serialVersionUID = 1;

    public BackendRetiredException(String message) {
        super(message);
    }
}
