package org.backplane.ascend.hccl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.backplane.ascend.CommEngine;
import org.backplane.ascend.HcclResources;
import org.backplane.collective.spi.CheckedCommunicator;
import org.backplane.device.Buffer;

/** A view of a communicator's resources. It checks plain arguments, and hands each call to the part that keeps its state. */
record CheckedResources(CheckedCommunicator communicator, HcclRank rank) implements HcclResources {
    @Override
    public Buffer stagingBuffer() {
        return rank.locked(rank.memories()::stagingBuffer);
    }

    @Override
    public Buffer remoteStagingBuffer(int peer) {
        communicator.requirePeer(peer);
        return rank.locked(() -> rank.memories().remoteStagingBuffer(peer));
    }

    @Override
    public Workspace workspace(String tag, long bytes) {
        return rank.locked(() -> rank.memories().workspace(checked(tag), positive(bytes)));
    }

    @Override
    public void registerTask(String tag, TaskHandler handler) {
        run(() -> rank.tasks().register(checked(tag), requireNonNull(handler, "handler")));
    }

    @Override
    public void unregisterTask(String tag) {
        run(() -> rank.tasks().unregister(checked(tag)));
    }

    @Override
    public List<CommThread> acquireThreads(CommEngine engine, int... notifies) {
        return rank.locked(() -> rank.engines().acquireThreads(engine, notifies.clone()));
    }

    @Override
    public List<CommThread> exportThreads(List<CommThread> threads, CommEngine engine) {
        return rank.locked(() -> rank.engines().exportThreads(List.copyOf(threads), engine));
    }

    @Override
    public void registerMemory(String tag, Buffer buffer) {
        run(() -> rank.memories().register(checked(tag), buffer));
    }

    @Override
    public Channel acquireChannel(CommEngine engine, int peer, int notifies, String... memoryTags) {
        communicator.requirePeer(peer);
        return rank.locked(() -> {
            long[] memories = Arrays.stream(memoryTags)
                    .mapToLong(rank.memories()::handleOf)
                    .toArray();
            return rank.channels().acquire(engine, communicator.rank(), peer, notifies, memories);
        });
    }

    @Override
    public List<RemoteMemory> remoteMemory(Channel channel) {
        return rank.locked(() -> rank.channels().remoteMemory(channel));
    }

    @Override
    public EngineContext createContext(String tag, CommEngine engine, long bytes) {
        return rank.locked(() -> rank.engines().createContext(checked(tag), engine, positive(bytes)));
    }

    @Override
    public Optional<EngineContext> findContext(String tag, CommEngine engine) {
        return rank.locked(() -> rank.engines().findContext(checked(tag), engine));
    }

    @Override
    public void writeContext(String tag, CommEngine engine, long offset, byte[] data) {
        run(() -> rank.engines().writeContext(checked(tag), engine, offset, data));
    }

    @Override
    public void destroyContext(String tag, CommEngine engine) {
        run(() -> rank.engines().destroyContext(checked(tag), engine));
    }

    @Override
    public void close() {}

    private void run(Runnable work) {
        rank.locked(() -> {
            work.run();
            return true;
        });
    }

    /** The binding refuses a NUL. A lone surrogate would become '?', and two tags could then be one to the library. */
    private static String checked(String tag) {
        int bytes = requireNonNull(tag, "tag").getBytes(UTF_8).length;
        if (bytes == 0 || bytes > HcommBinding.HCCL_RES_TAG_MAX_LEN) {
            throw new IllegalArgumentException("a tag cannot have %d bytes in UTF-8: pass 1 to %d"
                    .formatted(bytes, HcommBinding.HCCL_RES_TAG_MAX_LEN));
        }
        if (!UTF_8.newEncoder().canEncode(tag)) {
            throw new IllegalArgumentException("the tag has half of a surrogate pair: pass whole characters");
        }
        return tag;
    }

    private static long positive(long bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("the library cannot allocate " + bytes + " bytes: pass 1 or more");
        }
        return bytes;
    }
}
