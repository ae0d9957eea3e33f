package org.backplane.resolver;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.api.BackendService;
import org.backplane.api.LibraryVersion;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.condition.Condition;

/**
 * A backend's {@link BackendService} and {@link Condition}, for one stretch in which it is available.
 *
 * <p>Registering a service runs other bundles' code, which may come back to the resolver. So no lock is held then:
 * callers state what they want, and whoever is already talking to the framework goes on until that is so.
 */
final class Publication implements BackendService {
    private final Registry registry;
    private final Bundle bundle;
    private final List<Class<?>> contracts;
    private final Map<Class<?>, Object> forwarders = new ConcurrentHashMap<>();
    private final AtomicInteger requests = new AtomicInteger();
    private volatile Offer offer;
    private final RevocableRegistration<BackendService> service;
    private final RevocableRegistration<Condition> condition;
    private boolean conditionPublished;

    Publication(Registry registry, Provider provider, Generation first) {
        this.registry = registry;
        this.bundle = provider.bundle();
        this.contracts = provider.declaration().contracts();
        this.offer = first.offer();
        this.service = new RevocableRegistration<>(BackendService.class, this, NAME, name());
        this.condition = new RevocableRegistration<>(
                Condition.class, Condition.INSTANCE, Condition.CONDITION_ID, "backplane." + name());
    }

    void follow(Generation generation) {
        offer = generation.offer();
    }

    /** Unregisters both, without waiting for a listener that is still hearing of them. */
    void withdraw() {
        condition.revoke();
        service.revoke();
    }

    /** Brings the registrations up to date. */
    void sync() {
        if (requests.getAndIncrement() != 0) {
            return;
        }
        for (int served = 1; served != 0; served = requests.addAndGet(-served)) {
            try {
                apply();
            } catch (IllegalStateException _) {
                // They have been withdrawn, or the bundle has stopped.
            }
        }
    }

    private void apply() {
        BundleContext context = bundle.getBundleContext();
        if (context != null) {
            service.publish(context, offer.properties());
            if (!conditionPublished) {
                conditionPublished = true;
                condition.publish(context, Map.of(Condition.CONDITION_ID, "backplane." + name()));
            }
        }
    }

    static void unregister(@Nullable ServiceRegistration<?> registration) {
        try {
            if (registration != null) {
                registration.unregister();
            }
        } catch (IllegalStateException _) {
            // The framework was first.
        }
    }

    @Override
    public String name() {
        return offer.name();
    }

    @Override
    public LibraryVersion version() {
        return offer.version();
    }

    @Override
    public Optional<Path> path() {
        return offer.path();
    }

    @Override
    public Set<String> features() {
        return offer.features();
    }

    @Override
    public boolean supports(String function) {
        return offer.symbols().getOrDefault(function, false);
    }

    @Override
    public <T> T implementation(Class<T> contract) {
        if (!contracts.contains(contract)) {
            throw new IllegalArgumentException(name() + " does not provide " + contract.getName() + ", only "
                    + offer.properties().get(CONTRACTS));
        }
        return contract.cast(
                forwarders.computeIfAbsent(contract, _ -> ContractRoute.following(registry, contract, name())));
    }

    @Override
    public String toString() {
        return name() + " " + version();
    }
}
