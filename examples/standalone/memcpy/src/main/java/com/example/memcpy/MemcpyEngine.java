package com.example.memcpy;

import static java.nio.charset.StandardCharsets.UTF_8;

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

/** Copies host memory between the agents of this JVM, on the caller's thread. */
final class MemcpyEngine implements Engine {
    private static final Map<String, MemcpyEngine> RUNNING = new ConcurrentHashMap<>();

    private final String id = UUID.randomUUID().toString();
    private final Libc libc;
    private final String agent;
    private final Map<Long, Memory> registered = new ConcurrentHashMap<>();
    private final Queue<Notification> inbox = new ConcurrentLinkedQueue<>();

    private MemcpyEngine(Libc libc, String agent) {
        this.libc = libc;
        this.agent = agent;
    }

    static MemcpyEngine start(Libc libc, String agent) {
        MemcpyEngine engine = new MemcpyEngine(libc, agent);
        RUNNING.put(engine.id, engine);
        return engine;
    }

    private static MemcpyEngine find(String id) {
        return Optional.ofNullable(RUNNING.get(id))
                .orElseThrow(() -> new BackplaneException("it is closed, or in another process"));
    }

    @Override
    public void register(Memory memory) {
        if (memory.kind() != MemoryKind.HOST) {
            throw new IllegalArgumentException("memcpy reaches only host memory: register a pinned buffer");
        }
        registered.put(memory.unsafeAddress(), memory);
    }

    @Override
    public void deregister(Memory memory) {
        registered.remove(memory.unsafeAddress());
    }

    /** Keeps a region from being freed under a peer's copy. */
    private Hold<?> hold(RemoteRegion region) {
        return Optional.ofNullable(registered.get(region.address()))
                .filter(memory -> memory.byteSize() == region.byteSize())
                .flatMap(Memory::hold)
                .orElseThrow(() -> new BackplaneException("it has deregistered region '" + region.name() + "'"));
    }

    @Override
    public byte[] metadata() {
        return id.getBytes(UTF_8);
    }

    @Override
    public Connection connect(String peer, byte[] metadata) {
        String peerId = new String(metadata, UTF_8);
        return new Connection() {
            @Override
            public Operation start(Direction direction, List<Span> spans, byte[] notification) {
                MemcpyEngine theirs = find(peerId);
                for (Span span : spans) {
                    try (var _ = theirs.hold(span.remote())) {
                        switch (direction) {
                            case READ -> libc.memmove(span.localAddress(), span.remoteAddress(), span.bytes());
                            case WRITE -> libc.memmove(span.remoteAddress(), span.localAddress(), span.bytes());
                        }
                    }
                }
                if (notification != null) {
                    send(notification);
                }
                return Operation.DONE;
            }

            @Override
            public void send(byte[] message) {
                find(peerId).inbox.add(new Notification(agent, message));
            }

            @Override
            public void refresh(byte[] metadata) {}

            @Override
            public void close() {}
        };
    }

    @Override
    public List<Notification> drainNotifications() {
        return Stream.generate(inbox::poll).takeWhile(Objects::nonNull).toList();
    }

    @Override
    public void close() {
        RUNNING.remove(id);
    }
}
