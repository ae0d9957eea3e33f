package org.backplane.nvidia;

import org.backplane.api.NativeCallException;

/** Thrown when NVRTC refuses a program. The message ends with the compiler's log. */
public final class CompileException extends NativeCallException {
    private static final long serialVersionUID = 1;

    /** How it crosses from a worker. */
    record WireForm(int status, String statusName, String log) {
        static WireForm of(CompileException e) {
            return new WireForm(e.status(), e.statusName, e.log);
        }

        CompileException restore() {
            return new CompileException(status, statusName, log);
        }
    }

    private final String statusName;
    private final String log;

    public CompileException(int status, String statusName, String log) {
        super("nvrtcCompileProgram", status, (statusName + "\n" + log).strip());
        this.statusName = statusName;
        this.log = log;
    }

    public String log() {
        return log;
    }
}
