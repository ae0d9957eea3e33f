package org.backplane.transfer.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.backplane.spi.Hold;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Notification;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.spi.Engine;
import org.backplane.transfer.spi.Memory;
import org.jspecify.annotations.Nullable;

/** Copies between the agents of this JVM. */
final class LocalEngine implements Engine {
    /** Up to here, a copy takes less time than handing it to another thread. */
    private static final long MOST_BYTES_IN_PLACE = 256 << 10;

    /** Static, so that agents of two generations reach each other. */
    private static final Map<String, LocalEngine> RUNNING = new ConcurrentHashMap<>();

    private final String id = UUID.randomUUID().toString();
    private final String agent;
    private final Map<Long, Memory> registered = new ConcurrentHashMap<>();
    private final Queue<Notification> inbox = new ConcurrentLinkedQueue<>();

    private LocalEngine(String agent) {
        this.agent = agent;
    }

    static LocalEngine start(String agent) {
        LocalEngine engine = new LocalEngine(agent);
        RUNNING.put(engine.id, engine);
        return engine;
    }

    @Override
    public void register(Memory memory) {
        registered.put(memory.unsafeAddress(), memory);
    }

    @Override
    public void deregister(Memory memory) {
        registered.remove(memory.unsafeAddress());
    }

    @Override
    public byte[] metadata() {
        return id.getBytes(UTF_8);
    }

    @Override
    public Connection connect(String peer, byte[] metadata) {
        String peerId = new String(metadata, UTF_8);
        if (!RUNNING.containsKey(peerId)) {
            throw new IllegalArgumentException("peer '" + peer + "' is in another process or closed, and"
                    + " local-transfer reaches only this JVM: for other processes, install NIXL"
                    + " (pip install --no-deps nixl-cu12, or nixl-cu13)");
        }
        return new LocalConnection(peerId);
    }

    @Override
    public List<Notification> drainNotifications() {
        return Stream.generate(inbox::poll).takeWhile(Objects::nonNull).toList();
    }

    @Override
    public void close() {
        RUNNING.remove(id);
    }

    private final class LocalConnection implements Connection {
        private final String peerId;

        LocalConnection(String peerId) {
            this.peerId = peerId;
        }

        @Override
        public Operation start(Direction direction, List<Span> spans, byte @Nullable [] notification) {
            LocalEngine peer = peer();
            Map<RemoteRegion, Held> theirs = hold(peer, spans);
            Runnable transfer = () -> {
                try {
                    spans.forEach(span -> copy(
                            direction,
                            span,
                            requireNonNull(theirs.get(span.remote())).memory()));
                } finally {
                    theirs.values().forEach(Held::release);
                }
                if (notification != null) {
                    peer.inbox.add(new Notification(agent, notification));
                }
            };
            if (isQuick(spans)) {
                transfer.run();
                return Operation.DONE;
            }
            return Operation.copying(transfer);
        }

        @Override
        public void send(byte[] message) {
            peer().inbox.add(new Notification(agent, message));
        }

        @Override
        public void refresh(byte[] metadata) {
            // Registrations are looked up at each transfer.
        }

        @Override
        public void close() {
            // It holds nothing.
        }

        private LocalEngine peer() {
            LocalEngine peer = RUNNING.get(peerId);
            if (peer == null) {
                throw new BackplaneException("it is closed: load the descriptor of its successor");
            }
            return peer;
        }
    }

    private record Held(Memory memory, Hold<?> hold) {
        void release() {
            hold.close();
        }
    }

    /** Holds each of the peer's regions, so that the peer may close during the copy. */
    private static Map<RemoteRegion, Held> hold(LocalEngine peer, List<Span> spans) {
        Map<RemoteRegion, Held> all = new HashMap<>();
        for (Span span : spans) {
            RemoteRegion region = span.remote();
            if (all.containsKey(region)) {
                continue;
            }
            Optional<Held> held = Optional.ofNullable(peer.registered.get(region.address()))
                    .filter(memory -> memory.byteSize() == region.byteSize())
                    .flatMap(memory -> memory.hold().map(hold -> new Held(memory, hold)));
            if (held.isEmpty()) {
                all.values().forEach(Held::release);
                throw new BackplaneException(
                        "it has deregistered region '" + region.name() + "': load a new descriptor of it");
            }
            all.put(region, held.get());
        }
        return all;
    }

    private static boolean isQuick(List<Span> spans) {
        return spans.getFirst().local().kind() == MemoryKind.HOST
                && spans.getFirst().remote().kind() == MemoryKind.HOST
                && spans.stream().mapToLong(Span::bytes).sum() <= MOST_BYTES_IN_PLACE;
    }

    private static void copy(Direction direction, Span span, Memory remote) {
        if (direction == Direction.WRITE) {
            span.local().copy(span.localOffset(), remote, span.remoteOffset(), span.bytes());
        } else {
            remote.copy(span.remoteOffset(), span.local(), span.localOffset(), span.bytes());
        }
    }
}
