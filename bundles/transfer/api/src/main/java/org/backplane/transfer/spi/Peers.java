package org.backplane.transfer.spi;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.backplane.transfer.Peer;
import org.backplane.transfer.TransferException;
import org.jspecify.annotations.Nullable;

/** One agent's peers. It is thread-safe. */
final class Peers {
    /** How long a load waits for the transfers to the peer that it replaces. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final Owner agent;
    private final Endpoint endpoint;
    private final Lock loading = new ReentrantLock();

    /** A dropped link stays until it is closed, since an engine has one connection for each name. */
    private final Map<String, Link> links = new ConcurrentHashMap<>();

    Peers(Owner agent, Endpoint endpoint) {
        this.agent = agent;
        this.endpoint = endpoint;
    }

    Peer load(Descriptor descriptor) {
        String name = descriptor.peer().name();
        requireReachable(descriptor);
        loading.lock();
        try {
            Link old = links.get(name);
            if (old != null && old.refresh(descriptor)) {
                return old.peer();
            }
            if (old != null) {
                leave(old);
            }
            links.values().removeIf(Link::isClosed);
            links.put(name, Link.open(agent, endpoint.engine(), descriptor));
            return descriptor.peer();
        } catch (BackendRetiredException e) {
            throw e; // It is not the peer's failure.
        } catch (BackplaneException e) {
            throw new TransferException(name, "cannot load peer '" + name + "': " + e.getMessage(), e);
        } finally {
            loading.unlock();
        }
    }

    private void requireReachable(Descriptor descriptor) {
        String name = descriptor.peer().name();
        String theirs = descriptor.backend();
        if (!theirs.equals(endpoint.backend())) {
            String install = switch (theirs) {
                case "nixl" -> Descriptor.INSTALL_NIXL + ", and ";
                case "mooncake" -> "install a Mooncake build that has libtransfer_engine.so, and ";
                default -> "";
            };
            throw new IllegalArgumentException(
                    "peer '%s' uses the backend %s, and this agent %s: %smake both agents with one backend"
                            .formatted(name, theirs, endpoint.backend(), install));
        }
        if (name.equals(endpoint.agent())) {
            throw new IllegalArgumentException(
                    "the descriptor has this agent's own name, '" + name + "': give each agent a name of its own");
        }
    }

    private static void leave(Link old) {
        old.drop();
        try {
            if (!old.awaitClosed(PATIENCE)) {
                throw new BackplaneException("transfers to the earlier peer of that name are still running:"
                        + " end or resume its process, and load again");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BackplaneException("the wait for its earlier transfers was interrupted: load again", e);
        }
    }

    Optional<Peer> find(String name) {
        return Optional.ofNullable(links.get(name))
                .filter(link -> !link.isDropped())
                .map(Link::peer);
    }

    Hold<Link> hold(String name) {
        Hold<Link> hold = holdIfLoaded(name);
        if (hold == null) {
            loading.lock(); // It may be between two loads.
            try {
                hold = holdIfLoaded(name);
            } finally {
                loading.unlock();
            }
        }
        if (hold == null) {
            throw new TransferException(
                    name, "agent '%s' has no peer '%s': load its descriptor".formatted(endpoint.agent(), name), null);
        }
        return hold;
    }

    private @Nullable Hold<Link> holdIfLoaded(String name) {
        Link link = links.get(name);
        return link == null ? null : link.hold();
    }

    void invalidateAll() {
        links.values().forEach(Link::drop);
    }

    boolean invalidate(String name) {
        Link link = links.get(name);
        return link != null && link.drop();
    }
}
