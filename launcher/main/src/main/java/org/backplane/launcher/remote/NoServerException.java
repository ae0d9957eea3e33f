package org.backplane.launcher.remote;

/** No server answers in the state folder, or the one that did has gone. */
public final class NoServerException extends RuntimeException {
    private static final long serialVersionUID = 1;

    NoServerException(String message, Throwable cause) {
        super(message, cause);
    }
}
