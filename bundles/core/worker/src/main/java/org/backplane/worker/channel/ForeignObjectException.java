package org.backplane.worker.channel;

/** Thrown before a call is sent, for an argument that lives in another worker. */
public final class ForeignObjectException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    private final transient Supervisor home;

    ForeignObjectException(Object argument, String receiver, Supervisor home) {
        super(
                "the %s lives in another worker than %s does now: after a swap make it again, and name backends that share objects together in backplane.isolate"
                        .formatted(argument, receiver));
        this.home = home;
    }

    /** Returns the supervisor of the worker that has the argument. */
    public Supervisor home() {
        return home;
    }
}
