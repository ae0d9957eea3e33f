package org.backplane.resolver;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.text.MessageFormat;
import java.util.ResourceBundle;
import java.util.function.BooleanSupplier;
import java.util.logging.Level;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;
import org.osgi.util.tracker.ServiceTracker;
import org.osgi.util.tracker.ServiceTrackerCustomizer;

/**
 * Writes to the container's Log Service while there is one, and otherwise to the JDK's logger.
 *
 * <p>It calls the service by reflection. With an import, a refresh of the log's bundle would refresh the resolver and
 * retire every backend, and each probe would carry the logging library.
 */
final class ContainerLog implements System.Logger, ServiceTrackerCustomizer<Object, ContainerLog.Target> {
    private static final String FACTORY = "org.osgi.service.log.LoggerFactory";

    /** An {@code org.osgi.service.log.Logger}, and that interface. */
    record Target(Object logger, Class<?> type) {}

    private final BundleContext context;
    private final BooleanSupplier verbose;
    private volatile @Nullable ServiceTracker<Object, Target> tracker;

    /** @param verbose whether the JDK's logger gets more than warnings; a container's log has a level of its own */
    ContainerLog(BundleContext context, BooleanSupplier verbose) {
        this.verbose = verbose;
        this.context = context;
    }

    void open() {
        ServiceTracker<Object, Target> opened = new ServiceTracker<>(context, FACTORY, this);
        opened.open(true);
        tracker = opened;
        Log.attach(this);
    }

    void close() {
        Log.detach(this);
        requireNonNull(tracker).close();
    }

    @Override
    public @Nullable Target addingService(ServiceReference<Object> reference) {
        Bundle bundle = reference.getBundle();
        Object factory = context.getService(reference);
        if (bundle == null || factory == null) {
            return null;
        }
        try {
            Method getLogger = bundle.loadClass(FACTORY).getMethod("getLogger", String.class);
            return new Target(getLogger.invoke(factory, Log.NAME), getLogger.getReturnType());
        } catch (ReflectiveOperationException | RuntimeException e) {
            log(Level.WARNING, "cannot use the log of " + bundle.getSymbolicName(), e);
            context.ungetService(reference);
            return null;
        }
    }

    @Override
    public void modifiedService(ServiceReference<Object> reference, Target target) {}

    @Override
    public void removedService(ServiceReference<Object> reference, Target target) {
        context.ungetService(reference);
    }

    private @Nullable Target target() {
        ServiceTracker<Object, Target> current = tracker;
        return current == null ? null : current.getService();
    }

    @Override
    public String getName() {
        return Log.NAME;
    }

    @Override
    public boolean isLoggable(Level level) {
        return level.compareTo(Level.WARNING) >= 0 || target() != null || verbose.getAsBoolean();
    }

    @Override
    public void log(Level level, @Nullable ResourceBundle texts, String format, @Nullable Object @Nullable ... values) {
        String message = values == null || values.length == 0 ? format : MessageFormat.format(format, values);
        log(level, texts, message, (Throwable) null);
    }

    @Override
    public void log(Level level, @Nullable ResourceBundle texts, String message, @Nullable Throwable cause) {
        Target target = target();
        boolean written = target != null && write(target, level, message, cause);
        if (!written && isLoggable(level)) {
            System.getLogger(Log.NAME).log(level, message, cause);
        }
    }

    private static boolean write(Target target, Level level, String message, @Nullable Throwable cause) {
        String method = switch (level) {
            case ERROR -> "error";
            case WARNING -> "warn";
            case INFO -> "info";
            default -> "debug";
        };
        Object[] values = cause == null ? new Object[] {message} : new Object[] {message, cause};
        try {
            target.type().getMethod(method, String.class, Object[].class).invoke(target.logger(), "{}", values);
            return true;
        } catch (ReflectiveOperationException _) {
            return false;
        }
    }
}
