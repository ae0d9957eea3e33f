package org.backplane.monitor;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.BackendResolver;
import org.backplane.api.Setting;
import org.backplane.command.Command;
import org.backplane.runtime.Log;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;

/** Offers the health and the statistics as commands, over JMX and to Felix's health checks, and follows their settings. */
@Component(
        service = {},
        configurationPid = Setting.PID)
public final class Monitor {
    /** The launcher sets this framework property for a process that ends with its commands. */
    private static final String ONE_SHOT = "org.backplane.oneshot";

    /** How long {@code backend:health} waits for a backend's start in a process that can be asked again. */
    private static final Duration START_TIMEOUT = Duration.ofSeconds(10);

    private final BundleContext context;
    private final Statistics statistics;
    private final FelixHealthCheck healthCheck;
    private final @Nullable AutoCloseable jmx;
    private final List<ServiceRegistration<Command>> commands;
    private volatile MonitorSettings settings = new MonitorSettings(List.of(), Optional.empty());

    @Activate
    public Monitor(BundleContext context, Map<String, Object> configuration, @Reference BackendResolver resolver) {
        this.context = context;
        boolean oneShot = Boolean.parseBoolean(context.getProperty(ONE_SHOT));
        HealthAssessor assessor = new HealthAssessor(context, resolver, () -> settings.required());
        statistics = new Statistics(context);
        jmx = oneShot ? null : publishOverJmx(context, resolver, assessor, statistics);
        configure(configuration);
        healthCheck = new FelixHealthCheck(context, assessor);
        healthCheck.open();
        commands = List.of(
                context.registerService(
                        Command.class, new HealthCommand(assessor, oneShot ? Duration.ofDays(1) : START_TIMEOUT), null),
                context.registerService(
                        Command.class,
                        new StatisticsCommand(statistics),
                        FrameworkUtil.asDictionary(StatisticsCommand.SERVICE_PROPERTIES)));
    }

    private static @Nullable AutoCloseable publishOverJmx(
            BundleContext context, BackendResolver resolver, HealthAssessor assessor, Statistics statistics) {
        try {
            return new JmxPublisher(context, resolver, assessor, statistics);
        } catch (Exception | LinkageError e) {
            Log.get().log(Level.WARNING, "nothing is published over JMX: " + e);
            return null;
        }
    }

    /** Only a change of {@code backplane.stats} switches, so the later of a command and an edit wins. */
    @Modified
    void configure(Map<String, Object> configuration) {
        MonitorSettings before = settings;
        settings = MonitorSettings.read(configuration, context::getProperty, System::getenv);
        if (!settings.statistics().equals(before.statistics())) {
            String typed = settings.statistics().orElse("false");
            UserText.onOrOff(typed)
                    .ifPresentOrElse(
                            statistics::setOn,
                            () -> Log.get()
                                    .log(
                                            Level.WARNING,
                                            MonitorSettings.STATISTICS + " is ignored: '" + typed
                                                    + "' is not true or false"));
        }
    }

    @Deactivate
    void stop() throws Exception {
        commands.forEach(ServiceRegistration::unregister);
        healthCheck.close();
        if (jmx != null) {
            jmx.close();
        }
        statistics.setOn(false);
    }
}
