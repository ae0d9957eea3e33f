package org.backplane.api;

/** Thrown when a native function reports a failure. */
public class NativeCallException extends BackplaneException {
    private static final long serialVersionUID = 1;

    private final String function;
    private final int status;

    /** Makes an error from the C name of the function, the code that it returned and the library's text for it. */
    public NativeCallException(String function, int status, String text) {
        super(function + " failed with status " + status + ": " + text);
        this.function = function;
        this.status = status;
    }

    public String function() {
        return function;
    }

    public int status() {
        return status;
    }
}
