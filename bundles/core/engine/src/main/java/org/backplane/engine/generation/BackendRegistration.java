package org.backplane.engine.generation;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.backplane.api.BackendService;
import org.backplane.api.LibraryVersion;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.engine.container.Provider;
import org.backplane.engine.container.ServicePublisher;

/**
 * A backend's {@link BackendService}, for one stretch in which the backend is available. It follows swaps.
 *
 * <p>Registering a service runs other bundles' code, which may come back to the engine. So no lock is held then:
 * callers state what they want, and whoever is already talking to the container goes on until that is so.
 */
public final class BackendRegistration implements BackendService {
    private final List<Class<?>> contracts;
    private final Function<Class<?>, Object> newForwarder;
    private final ServicePublisher publisher;
    private final Map<Class<?>, Object> forwarders = new ConcurrentHashMap<>();
    private final AtomicInteger requests = new AtomicInteger();
    private volatile GenerationInfo info;
    private volatile Map<String, Object> properties;

    /** The function makes a contract's forwarder that follows this backend. */
    public BackendRegistration(Provider provider, BackendGeneration first, Function<Class<?>, Object> newForwarder) {
        this.contracts = provider.declaration().contracts();
        this.newForwarder = newForwarder;
        this.info = first.info();
        this.properties = first.properties();
        this.publisher = provider.bundle().publisherOf(this);
    }

    /** Describes another generation from now on. The container hears of it at the next {@link #publish}. */
    public void follow(BackendGeneration generation) {
        info = generation.info();
        properties = generation.properties();
    }

    /** Brings the container's registration up to date. */
    public void publish() {
        if (requests.getAndIncrement() == 0) {
            for (int served = 1; served != 0; served = requests.addAndGet(-served)) {
                publisher.publish(properties);
            }
        }
    }

    public void withdraw() {
        publisher.withdraw();
    }

    @Override
    public String name() {
        return info.name();
    }

    @Override
    public LibraryVersion version() {
        return info.version();
    }

    @Override
    public Optional<Path> path() {
        return info.path();
    }

    @Override
    public Set<String> features() {
        return info.features();
    }

    @Override
    public boolean supports(String function) {
        return info.symbols().getOrDefault(function, false);
    }

    @Override
    public <T> T implementation(Class<T> contract) {
        if (!contracts.contains(contract)) {
            throw new IllegalArgumentException(
                    name() + " does not provide " + contract.getName() + ", only " + properties.get(CONTRACTS));
        }
        return contract.cast(forwarders.computeIfAbsent(contract, newForwarder));
    }

    @Override
    public String toString() {
        return name() + " " + version();
    }
}
