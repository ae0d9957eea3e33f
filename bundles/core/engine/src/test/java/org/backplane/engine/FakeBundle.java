package org.backplane.engine;

import java.net.URL;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.api.BackendService;
import org.backplane.api.LibraryVersion;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.CallerLookup;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.engine.container.ServicePublisher;
import org.backplane.spi.Declaration;

/** A bundle with no container, which notes whether its backend's service is registered. */
public final class FakeBundle implements BackendBundle, CallerLookup {
    final AtomicInteger registered = new AtomicInteger();
    private final long id;

    public FakeBundle(long id) {
        this.id = id;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public String name() {
        return "bundle" + id;
    }

    @Override
    public LibraryVersion version() {
        return new LibraryVersion("1");
    }

    @Override
    public Map<String, URL> libraries() {
        return Map.of();
    }

    @Override
    public long classChecksum() {
        return id;
    }

    @Override
    public void preloadClasses() {}

    @Override
    public CallerLookup callers() {
        return this;
    }

    @Override
    public Optional<String> ofCurrentThread() {
        return Optional.empty();
    }

    @Override
    public Optional<String> of(StackTraceElement[] stack) {
        return Optional.empty();
    }

    @Override
    public Map<String, Object> serviceProperties(Declaration declaration, GenerationInfo generation) {
        return Map.of(BackendService.NAME, declaration.name());
    }

    @Override
    public ServicePublisher publisherOf(BackendService service) {
        return new ServicePublisher() {
            private boolean published;
            private boolean withdrawn;

            @Override
            public synchronized void publish(Map<String, Object> properties) {
                if (!published && !withdrawn) {
                    published = true;
                    registered.incrementAndGet();
                }
            }

            @Override
            public synchronized void withdraw() {
                if (published && !withdrawn) {
                    registered.decrementAndGet();
                }
                withdrawn = true;
            }
        };
    }
}
