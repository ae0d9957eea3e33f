package org.backplane.api;

/** Thrown by the stub of one function that the loaded library lacks. The rest of the backend works. */
public final class UnsupportedFunctionException extends BackendUnavailableException {
    private static final long serialVersionUID = 1;

    private final String function;

    public UnsupportedFunctionException(String function, Finding finding) {
        super(finding);
        this.function = function;
    }

    /** Returns the C name of the function. */
    public String function() {
        return function;
    }
}
