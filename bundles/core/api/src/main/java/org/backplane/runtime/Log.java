package org.backplane.runtime;

/** The core's one logger. It is looked up on use, since starting the logging system would delay every launch. */
public final class Log {
    private Log() {}

    public static System.Logger get() {
        return System.getLogger("org.backplane");
    }
}
