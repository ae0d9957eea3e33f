package org.backplane.embedded;

import java.lang.System.Logger.Level;
import org.apache.felix.framework.Logger;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;

/** Leads Felix's own messages to Backplane's log. They would go to standard output, which is the application's. */
final class FelixLog extends Logger {
    @Override
    protected void doLog(int level, String message, @Nullable Throwable failure) {
        Level ours = switch (level) {
            case LOG_ERROR -> Level.ERROR;
            case LOG_WARNING -> Level.WARNING;
            case LOG_INFO -> Level.INFO;
            default -> Level.DEBUG;
        };
        System.getLogger(Log.NAME).log(ours, message, failure);
    }
}
