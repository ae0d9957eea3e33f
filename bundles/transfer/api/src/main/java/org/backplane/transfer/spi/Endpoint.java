package org.backplane.transfer.spi;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Peer;
import org.backplane.transfer.RemoteRegion;
import org.jspecify.annotations.Nullable;

/**
 * One agent's registrations, and the engine that has them. It is thread-safe.
 *
 * <p>The engine starts when a peer is first needed, so an agent that only uses files opens no socket.
 */
final class Endpoint {
    private record Extent(long address, long bytes) {}

    private final String backend;
    private final String agent;
    private final Supplier<Engine> starter;
    private final Lock lock = new ReentrantLock();
    private final Map<String, CheckedRegion> byName = new ConcurrentHashMap<>();
    private final NavigableMap<Long, CheckedRegion> byAddress = new TreeMap<>();
    private final Set<CheckedRegion> exported = new HashSet<>();
    private final Map<Extent, Memory> keptForPeers = new HashMap<>();
    private long epoch = ThreadLocalRandom.current().nextLong();
    private volatile @Nullable Engine engine;

    Endpoint(String backend, String agent, Supplier<Engine> starter) {
        this.backend = backend;
        this.agent = agent;
        this.starter = starter;
    }

    String backend() {
        return backend;
    }

    String agent() {
        return agent;
    }

    Optional<Engine> engineIfStarted() {
        return Optional.ofNullable(engine);
    }

    Engine engine() {
        lock.lock();
        try {
            if (engine == null) {
                engine = start();
            }
            return engine;
        } finally {
            lock.unlock();
        }
    }

    private Engine start() {
        Engine started = starter.get();
        try {
            byAddress.values().forEach(region -> register(started, region));
        } catch (RuntimeException e) {
            started.close();
            throw e;
        }
        return started;
    }

    private void register(Engine with, CheckedRegion region) {
        try {
            with.register(region.memory());
        } catch (BackplaneException e) {
            throw new BackplaneException(
                    "%s cannot register region '%s': %s".formatted(backend, region.name(), e.getMessage()), e);
        }
    }

    void add(CheckedRegion region) {
        lock.lock();
        try {
            if (byName.containsKey(region.name())) {
                throw new IllegalArgumentException(
                        "agent '%s' has a region '%s' already: choose another name".formatted(agent, region.name()));
            }
            if (region.kind() != MemoryKind.FILE) {
                requireApart(region.memory());
                engineIfStarted().ifPresent(started -> register(started, region));
                byAddress.put(region.memory().unsafeAddress(), region);
            }
            byName.put(region.name(), region);
        } finally {
            lock.unlock();
        }
    }

    private void requireApart(Memory memory) {
        Map.Entry<Long, CheckedRegion> before = byAddress.lowerEntry(memory.unsafeAddress() + memory.byteSize());
        if (before != null && before.getKey() + before.getValue().byteSize() > memory.unsafeAddress()) {
            throw new IllegalArgumentException("the memory overlaps region '%s': use that one, or close it first"
                    .formatted(before.getValue().name()));
        }
    }

    /** Deregisters a region that no transfer of this agent uses. If that fails, its memory is never let go. */
    void remove(CheckedRegion region, boolean peersAreDone) {
        Memory memory = region.memory();
        lock.lock();
        try {
            byName.remove(region.name());
            if (byAddress.remove(memory.unsafeAddress(), region)) {
                epoch++;
                engineIfStarted().ifPresent(started -> started.deregister(memory));
            }
            // Memory that is registered again and again is kept once.
            Extent extent = new Extent(memory.unsafeAddress(), memory.byteSize());
            if (exported.remove(region) && !peersAreDone && keptForPeers.putIfAbsent(extent, memory) == null) {
                return;
            }
        } finally {
            lock.unlock();
        }
        memory.release();
    }

    void stopKeepingRegions() {
        byName.values().forEach(CheckedRegion::stopKeeping);
    }

    Descriptor export() {
        lock.lock();
        try {
            byte[] metadata = engine().metadata();
            exported.addAll(byAddress.values());
            List<RemoteRegion> regions = byAddress.values().stream()
                    .map(region -> region.asSeenByPeersOf(agent))
                    .toList();
            return new Descriptor(backend, new Peer(agent, regions), epoch, metadata);
        } finally {
            lock.unlock();
        }
    }

    /** Called after every region was removed, and every connection closed. */
    void close() {
        engineIfStarted().ifPresent(Engine::close);
        keptForPeers.values().forEach(Memory::release);
    }
}
