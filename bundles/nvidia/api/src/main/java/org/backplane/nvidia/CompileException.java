package org.backplane.nvidia;

import org.backplane.api.NativeCallException;

/** Thrown when NVRTC refuses a program. The message ends with the compiler's log. */
public final class CompileException extends NativeCallException {
    private static final long serialVersionUID = 1;

    private final String log;

    public CompileException(int status, String statusName, String log) {
        super("nvrtcCompileProgram", status, (statusName + "\n" + log).strip());
        this.log = log;
    }

    public String log() {
        return log;
    }
}
