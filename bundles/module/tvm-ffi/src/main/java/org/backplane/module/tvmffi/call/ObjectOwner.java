package org.backplane.module.tvmffi.call;

import org.backplane.runtime.Handle;

/** What owns the objects that a call returns, and keeps the code loaded that they need. */
public record ObjectOwner(Engine engine, Handle<AutoCloseable> root, Kind kind) {
    public enum Kind {
        /** A module's generation, or the runtime. */
        LIBRARY,
        /** One run of a callback, whose caller keeps the code loaded until it returns. */
        CALLBACK,
        /** The runtime, for what a model returns. */
        MODEL
    }

    boolean borrowed() {
        return kind == Kind.CALLBACK;
    }
}
