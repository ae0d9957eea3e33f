package org.backplane.module;

import org.backplane.api.NativeCallException;

/** A TVM-FFI error. If a Java callback started it, what that threw is the cause. */
public final class KernelException extends NativeCallException {
    private static final long serialVersionUID = 1;

    /** How it crosses from a worker. */
    record WireForm(String function, String kind, String text, String backtrace) {
        static WireForm of(KernelException e) {
            return new WireForm(e.function(), e.kind, e.text, e.backtrace);
        }

        KernelException restore() {
            return new KernelException(function, kind, text, backtrace);
        }
    }

    private final String kind;
    private final String text;
    private final String backtrace;

    /** Makes an error for a callback to throw, of a kind such as {@code ValueError}. */
    public KernelException(String kind, String text) {
        this("a callback", kind, text, "");
    }

    public KernelException(String function, String kind, String text, String backtrace) {
        super(function, -1, kind + ": " + text);
        this.kind = kind;
        this.text = text;
        this.backtrace = backtrace;
    }

    public String kind() {
        return kind;
    }

    /** Returns the message as it was raised. */
    public String text() {
        return text;
    }

    /** Returns one line for each frame, the most recent first. It may be empty. */
    public String backtrace() {
        return backtrace;
    }
}
