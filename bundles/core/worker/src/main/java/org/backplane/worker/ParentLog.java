package org.backplane.worker;

import java.text.MessageFormat;
import java.util.ResourceBundle;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;

/** Leads a worker's log to its parent's. */
record ParentLog(Protocol.Parent parent) implements System.Logger {
    @Override
    public String getName() {
        return Log.NAME;
    }

    @Override
    public boolean isLoggable(Level level) {
        return level.getSeverity() >= Level.INFO.getSeverity();
    }

    @Override
    public void log(Level level, @Nullable ResourceBundle bundle, String message, @Nullable Throwable thrown) {
        if (isLoggable(level)) {
            parent.log(level, thrown == null ? message : message + ": " + thrown);
        }
    }

    @Override
    public void log(Level level, @Nullable ResourceBundle bundle, String format, Object @Nullable ... values) {
        log(level, bundle, values == null ? format : MessageFormat.format(format, values), (Throwable) null);
    }
}
