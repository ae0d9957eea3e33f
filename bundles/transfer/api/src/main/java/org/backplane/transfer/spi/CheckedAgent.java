package org.backplane.transfer.spi;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.backplane.device.Buffer;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Notification;
import org.backplane.transfer.Peer;
import org.backplane.transfer.Region;
import org.backplane.transfer.Transfer;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferException;

/**
 * The checked agent.
 *
 * <p>A transfer holds its regions and its link, and those are this object's children. So the core calls {@link #close},
 * and ends the generation, only after the last transfer has really ended.
 */
final class CheckedAgent implements TransferAgent {
    private static final Cleaner FORGOTTEN = Cleaner.create();

    private final Owner owner;
    private final Endpoint endpoint;
    private final EngineFactory engines;
    private final CallThreads threads;
    private final Peers peers;
    private final Watcher watcher = new Watcher();
    private final Cleaner.Cleanable watch;

    private CheckedAgent(Owner owner, Endpoint endpoint, EngineFactory engines, CallThreads threads) {
        this.owner = owner;
        this.endpoint = endpoint;
        this.engines = engines;
        this.threads = threads;
        this.peers = new Peers(owner, endpoint);
        this.watch = FORGOTTEN.register(owner.self(TransferAgent.class), this::letChildrenGo);
    }

    /**
     * The core ends a forgotten agent after its children, which the agent itself keeps for the caller. Now only a region
     * that a caller still has, or a running transfer, keeps it.
     */
    private void letChildrenGo() {
        endpoint.stopKeepingRegions();
        peers.invalidateAll();
    }

    static TransferAgent create(Owner generation, Endpoint endpoint, EngineFactory engines, CallThreads threads) {
        return generation.own(TransferAgent.class, self -> new CheckedAgent(self, endpoint, engines, threads));
    }

    @Override
    public String name() {
        return endpoint.agent();
    }

    @Override
    public String backend() {
        return endpoint.backend();
    }

    @Override
    public Region register(String name, MemorySegment memory) {
        return add(name, memory.byteSize(), () -> HostMemory.of(memory));
    }

    @Override
    public Region register(String name, Buffer memory) {
        return add(name, memory.byteSize(), () -> BufferMemory.of(memory));
    }

    @Override
    public Region register(String name, Path file, long bytes) {
        return add(name, bytes, () -> FileMemory.open(name, file, bytes));
    }

    private Region add(String name, long bytes, Supplier<Memory> memory) {
        Names.checked(name, "a region");
        if (bytes <= 0) {
            throw new IllegalArgumentException("region '%s' has %d bytes: give it at least one".formatted(name, bytes));
        }
        return threads.callIfVirtual(() -> CheckedRegion.register(owner, endpoint, name, memory.get()));
    }

    @Override
    public byte[] descriptor() {
        return threads.callIfVirtual(endpoint::export).toBytes();
    }

    @Override
    public Peer load(byte[] descriptor) {
        Descriptor read = Descriptor.read(descriptor);
        return threads.callIfVirtual(() -> peers.load(read));
    }

    @Override
    public byte[] nativeDescriptor() {
        byte[] metadata = threads.callIfVirtual(endpoint::export).metadata();
        engines.readNative(metadata); // Refuses where only Backplane could use them.
        return metadata;
    }

    @Override
    public Peer unsafeLoadNative(byte[] nativeDescriptor) {
        byte[] metadata = Descriptor.boundedCopy(nativeDescriptor);
        Peer peer = Descriptor.checked(engines.readNative(metadata));
        // Nothing tells whether this is the peer of an earlier load, so it gets an epoch of its own.
        Descriptor read =
                new Descriptor(backend(), peer, ThreadLocalRandom.current().nextLong(), metadata);
        return threads.callIfVirtual(() -> peers.load(read));
    }

    @Override
    public Optional<Peer> peer(String name) {
        return peers.find(name);
    }

    @Override
    public boolean invalidate(String peer) {
        return peers.invalidate(peer);
    }

    @Override
    public Transfer read(Batch batch) {
        return submit(Engine.Direction.READ, batch);
    }

    @Override
    public Transfer write(Batch batch) {
        return submit(Engine.Direction.WRITE, batch);
    }

    private Transfer submit(Engine.Direction direction, Batch batch) {
        return CheckedTransfer.start(Submission.of(direction, batch, endpoint, peers), watcher);
    }

    @Override
    public void send(String peer, byte[] message) {
        byte[] copy = Submission.sendable(message).clone();
        Hold<Link> hold = peers.hold(peer);
        Link link = hold.get();
        try (hold) {
            threads.runIfVirtual(() -> link.connection().send(copy));
        } catch (BackplaneException e) {
            link.markFailed();
            throw new TransferException(peer, "cannot notify peer '" + peer + "': " + e.getMessage(), e);
        }
    }

    @Override
    public List<Notification> drainNotifications() {
        return endpoint.engineIfStarted().map(Engine::drainNotifications).orElse(List.of());
    }

    @Override
    public List<Notification> awaitNotifications(Duration timeout) throws InterruptedException {
        // Each look goes through the caller's handle, which refuses it once the agent is closed.
        TransferAgent self = owner.self(TransferAgent.class);
        Backoff backoff = new Backoff(timeout);
        List<Notification> arrived;
        do {
            arrived = self.drainNotifications();
        } while (arrived.isEmpty() && backoff.pause());
        return arrived;
    }

    @Override
    public void close() {
        watch.clean();
        threads.runIfVirtual(endpoint::close);
    }
}
