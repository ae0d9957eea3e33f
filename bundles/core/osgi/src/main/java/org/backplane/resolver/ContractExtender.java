package org.backplane.resolver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.backplane.api.Contract;
import org.backplane.engine.Engine;
import org.backplane.engine.select.RouteTable;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.wiring.BundleCapability;
import org.osgi.framework.wiring.BundleWiring;
import org.osgi.util.tracker.BundleTracker;
import org.osgi.util.tracker.BundleTrackerCustomizer;

/** The extender: registers one lasting service for each contract that an active bundle declares, through that bundle. */
final class ContractExtender implements BundleTrackerCustomizer<List<ContractExtender.Lasting>> {
    record Lasting(Runnable end, ServiceRegistration<?> registration) {}

    private final BundleContext context;
    private final Engine engine;
    private @Nullable BundleTracker<List<Lasting>> tracker;

    ContractExtender(BundleContext context, Engine engine) {
        this.context = context;
        this.engine = engine;
    }

    void open() {
        tracker = new BundleTracker<>(context, Bundle.STARTING | Bundle.ACTIVE, this);
        tracker.open();
    }

    void close() {
        requireNonNull(tracker).close();
    }

    @Override
    public List<Lasting> addingBundle(Bundle bundle, @Nullable BundleEvent event) {
        BundleWiring wiring = bundle.adapt(BundleWiring.class);
        List<BundleCapability> contracts = wiring == null ? null : wiring.getCapabilities(Contract.NAMESPACE);
        List<Lasting> services = new ArrayList<>();
        for (BundleCapability capability : requireNonNullElse(contracts, List.<BundleCapability>of())) {
            String name = String.valueOf(capability.getAttributes().get(Contract.NAMESPACE));
            try {
                Class<?> contract = bundle.loadClass(name);
                // A bundle that carries a copy of another's package, and is wired to the original, leaves it to that.
                if (Optional.ofNullable(FrameworkUtil.getBundle(contract))
                        .orElse(bundle)
                        .equals(bundle)) {
                    services.add(register(bundle, contract));
                }
            } catch (ClassNotFoundException | RuntimeException | LinkageError e) {
                Log.get().log(Level.ERROR, "the contract " + name + " of " + bundle + " gets no service", e);
            }
        }
        return services;
    }

    private <T> Lasting register(Bundle bundle, Class<T> contract) {
        RouteTable.LastingService<T> service = engine.lastingService(contract);
        return new Lasting(
                service.end(), bundle.getBundleContext().registerService(contract, service.forwarder(), null));
    }

    @Override
    public void modifiedBundle(Bundle bundle, @Nullable BundleEvent event, List<Lasting> services) {}

    @Override
    public void removedBundle(Bundle bundle, @Nullable BundleEvent event, List<Lasting> services) {
        for (Lasting service : services) {
            RevocableRegistration.unregister(service.registration());
            service.end().run();
        }
    }
}
