package org.backplane.worker.wire;

/** Thrown on bytes that no sound process would have sent. Their sender has corrupted itself, and is ended. */
public final class MalformedMessageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public MalformedMessageException(String fault) {
        super(fault);
    }

    public static void check(boolean condition, String fault) {
        if (!condition) {
            throw new MalformedMessageException(fault);
        }
    }
}
