package org.backplane.runtime;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The core's one logger. While the resolver runs it leads to the container's log. */
public final class Log {
    public static final String NAME = "org.backplane";

    private static final AtomicReference<System.@Nullable Logger> CONTAINER = new AtomicReference<>();

    private Log() {}

    /** The JDK's logger is looked up on use, since starting the logging system would delay every launch. */
    public static System.Logger get() {
        System.Logger container = CONTAINER.get();
        return container == null ? System.getLogger(NAME) : container;
    }

    public static void warn(String message) {
        get().log(System.Logger.Level.WARNING, message);
    }

    /** Until the resolver has read its settings, only the system property can ask for more than warnings. */
    public static void info(String message) {
        if (CONTAINER.get() != null || "info".equalsIgnoreCase(System.getProperty("backplane.log.level"))) {
            get().log(System.Logger.Level.INFO, message);
        }
    }

    public static void attach(System.Logger container) {
        CONTAINER.set(container);
    }

    public static void detach(System.Logger container) {
        CONTAINER.compareAndSet(container, null);
    }
}
