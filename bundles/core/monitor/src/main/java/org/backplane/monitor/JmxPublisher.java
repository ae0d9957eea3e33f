package org.backplane.monitor;

import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendListener;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.runtime.Log;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.util.tracker.ServiceTracker;

/** Keeps the {@link MBeans} in the platform's MBean server in step with backends, modules and calls. It is thread-safe. */
final class JmxPublisher implements AutoCloseable {
    private static final String DOMAIN = "org.backplane:";
    private static final String HEALTH = "type=Health";

    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    private final BackendResolver resolver;
    /** Empty, unless another framework in this JVM has the plain names. */
    private final String instance;

    private final Map<String, ObjectName> published = new ConcurrentHashMap<>();
    private final Set<String> backends = new HashSet<>();
    private final ServiceRegistration<BackendListener> listener;
    private final ServiceTracker<Object, String> modules;
    private boolean closed;

    JmxPublisher(BundleContext context, BackendResolver resolver, HealthAssessor assessor, Statistics statistics)
            throws JMException {
        this.resolver = resolver;
        instance = claimNames(new MBeans.HealthBean(assessor));
        publish("type=Statistics", new MBeans.StatisticsBean(statistics));
        statistics.onFirstCall(method -> publish(
                "type=Calls,target=" + value(method.target()) + ",method=" + value(method.method()),
                new MBeans.CallsBean(method)));
        listener = context.registerService(BackendListener.class, this::backendChanged, null);
        updateBackends();
        modules = new ModuleTracker(context);
        modules.open(true);
    }

    private String claimNames(MBeans.HealthBean health) throws JMException {
        for (int number = 1; ; number++) {
            String suffix = number == 1 ? "" : ",instance=" + number;
            try {
                ObjectName name = new ObjectName(DOMAIN + HEALTH + suffix);
                server.registerMBean(health, name);
                published.put(HEALTH, name);
                return suffix;
            } catch (InstanceAlreadyExistsException _) {
                // Another framework has this number.
            }
        }
    }

    private void backendChanged(BackendEvent event) {
        if (event instanceof BackendEvent.StateChanged || event instanceof BackendEvent.Withdrawn) {
            updateBackends();
        }
    }

    private void updateBackends() {
        synchronized (backends) {
            Set<String> gone = new HashSet<>(backends);
            for (BackendStatus backend : resolver.backends()) {
                gone.remove(backend.name());
                if (backends.add(backend.name())) {
                    publish(backendKey(backend.name()), new MBeans.BackendBean(resolver, backend.name()));
                }
            }
            backends.removeAll(gone);
            gone.forEach(name -> withdraw(backendKey(name)));
        }
    }

    private static String backendKey(String name) {
        return "type=Backend,name=" + value(name);
    }

    private final class ModuleTracker extends ServiceTracker<Object, String> {
        ModuleTracker(BundleContext context) {
            super(context, HealthAssessor.MODULE_SERVICE, null);
        }

        @Override
        public String addingService(ServiceReference<Object> module) {
            String key = "type=Module,name=" + value(String.valueOf(module.getProperty(HealthAssessor.MODULE_NAME)));
            publish(key, new MBeans.ModuleBean());
            return key;
        }

        @Override
        public void removedService(ServiceReference<Object> module, String key) {
            // A successor may have been registered first.
            if (!getTracked().containsValue(key)) {
                withdraw(key);
            }
        }
    }

    /** Quotes a name that would otherwise be a pattern or several keys. */
    private static String value(String name) {
        return name.matches("[\\w.$-]+") ? name : ObjectName.quote(name);
    }

    private synchronized void publish(String key, Object bean) {
        if (!closed && !published.containsKey(key)) {
            try {
                ObjectName name = new ObjectName(DOMAIN + key + instance);
                server.registerMBean(bean, name);
                published.put(key, name);
            } catch (JMException | RuntimeException e) {
                Log.get().log(Level.WARNING, DOMAIN + key + " is not published over JMX: " + e);
            }
        }
    }

    private synchronized void withdraw(String key) {
        ObjectName name = published.remove(key);
        try {
            if (name != null) {
                server.unregisterMBean(name);
            }
        } catch (JMException _) {
            // A JMX client has removed it.
        }
    }

    @Override
    public void close() {
        listener.unregister();
        modules.close();
        synchronized (this) {
            closed = true;
            // The health goes last, since it stands for this framework's claim to the names.
            published.keySet().stream().filter(key -> !key.equals(HEALTH)).forEach(this::withdraw);
            withdraw(HEALTH);
        }
    }
}
