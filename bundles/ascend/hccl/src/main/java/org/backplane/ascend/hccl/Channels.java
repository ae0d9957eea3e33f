package org.backplane.ascend.hccl;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNullElse;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.backplane.api.BackplaneException;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.CommEngine;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources.Channel;
import org.backplane.ascend.HcclResources.RemoteMemory;
import org.backplane.runtime.Ffm;

/** The channels of one communicator. Their structures have unions, so they are laid out here by offset. */
final class Channels {
    private static final long ENDPOINT_BYTES = 160;

    // CommLink
    private static final long LINK_BYTES = 464;
    private static final long LINK_ENDPOINTS = 16;
    private static final long LINK_PROTOCOL = 336;

    // HcclChannelDesc
    private static final int HCCL_CHANNEL_VERSION = 1;
    private static final int HCCL_CHANNEL_MAGIC_WORD = 0x0f0f0f0f;
    private static final int DESC_BYTES = 496;
    private static final long DESC_REMOTE_RANK = 16;
    private static final long DESC_PROTOCOL = 20;
    private static final long DESC_ENDPOINTS = 24;
    private static final long DESC_NOTIFY_NUM = 344;
    private static final long DESC_MEM_HANDLES = 352;
    private static final long DESC_MEM_HANDLE_NUM = 360;

    // CommMem
    private static final long MEM_BYTES = 24;
    private static final long MEM_ADDR = 8;
    private static final long MEM_SIZE = 16;

    private static final int MOST_NOTIFIES = 64;

    /** What the library tells its channels apart by. The link is always the same for a pair. */
    private record Route(CommEngine engine, int peer) {}

    private record Acquired(Channel channel, int notifies, Set<Long> memories) {}

    private final Comm comm;

    /** A handle may be a pointer, so the library gets only those that it gave out. */
    private final Map<Route, Acquired> channels = new HashMap<>();

    Channels(Comm comm) {
        this.comm = comm;
    }

    Channel acquire(CommEngine engine, int rank, int peer, int notifies, long[] memories) {
        if (notifies < 0 || notifies > MOST_NOTIFIES) {
            throw new IllegalArgumentException(
                    "a channel cannot have " + notifies + " notifies: pass 0 to " + MOST_NOTIFIES);
        }
        Set<Long> offered = Arrays.stream(memories).boxed().collect(Collectors.toSet());
        Acquired first = channels.computeIfAbsent(
                new Route(engine, peer),
                _ -> new Acquired(connect(engine, rank, peer, notifies, memories), notifies, offered));
        if (notifies > first.notifies() || !first.memories().containsAll(offered)) {
            // The library would return the first channel as it is.
            throw new IllegalStateException(
                    "the channel on %s to rank %d exists, with %d notifies and %d registered buffers, and cannot grow: ask for all of them in the first call"
                            .formatted(
                                    engine,
                                    peer,
                                    first.notifies(),
                                    first.memories().size()));
        }
        return first.channel();
    }

    private Channel connect(CommEngine engine, int rank, int peer, int notifies, long[] memories) {
        int code = HcommBinding.codeOf(engine);
        HcommBinding hcomm = comm.hcomm().require("HcclChannelAcquire");
        BackplaneException refusal = new BackplaneException(
                "the rank graph has no link from rank %d to rank %d: go through a rank that has".formatted(rank, peer));
        for (MemorySegment link : links(rank, peer)) {
            long[] handle = new long[1];
            try {
                comm.connect("HcclChannelAcquire", _ -> {
                    try (Arena arena = Arena.ofConfined()) {
                        MemorySegment description = describe(arena, link, peer, notifies, memories);
                        return hcomm.HcclChannelAcquire(comm.handle(), code, description, 1, handle);
                    }
                });
                return new Channel(engine, peer, Comm.requireResult("HcclChannelAcquire", handle[0]));
            } catch (NativeCallException e) {
                // Which protocols an engine takes depends on the chip, and only the library knows.
                if (e.status() != HcclBinding.HCCL_E_PARA && e.status() != HcclBinding.HCCL_E_NOT_SUPPORT) {
                    throw e;
                }
                refusal = e;
            }
        }
        throw refusal;
    }

    /** Returns copies of the links between two ranks, from the innermost layer of the network outwards. */
    private List<MemorySegment> links(int rank, int peer) {
        long[] array = new long[1];
        int[] count = new int[1];
        List<Integer> layers = new ArrayList<>();
        readAfter(
                "HcclRankGraphGetLayers",
                hcomm -> hcomm.HcclRankGraphGetLayers(comm.handle(), array, count),
                () -> Arrays.stream(at(array[0], count[0], Integer.BYTES).toArray(JAVA_INT))
                        .sorted()
                        .forEach(layers::add));
        List<MemorySegment> links = new ArrayList<>();
        for (int layer : layers) {
            readAfter(
                    "HcclRankGraphGetLinks",
                    hcomm -> hcomm.HcclRankGraphGetLinks(comm.handle(), layer, rank, peer, array, count),
                    () -> {
                        MemorySegment all = MemorySegment.ofArray(
                                at(array[0], count[0], LINK_BYTES).toArray(JAVA_INT));
                        for (long start = 0; start < all.byteSize(); start += LINK_BYTES) {
                            links.add(all.asSlice(start, LINK_BYTES));
                        }
                    });
        }
        return links;
    }

    /** Does as the header's inline {@code HcclChannelDescInit}, where all ones stands for a default, and fills it in. */
    private static MemorySegment describe(Arena arena, MemorySegment link, int peer, int notifies, long[] memories) {
        MemorySegment description = arena.allocate(DESC_BYTES, Long.BYTES).fill((byte) -1);
        description.copyFrom(
                MemorySegment.ofArray(new int[] {HCCL_CHANNEL_VERSION, HCCL_CHANNEL_MAGIC_WORD, DESC_BYTES, 0}));
        description.set(JAVA_INT, DESC_REMOTE_RANK, peer);
        description.set(JAVA_INT, DESC_PROTOCOL, link.get(JAVA_INT, LINK_PROTOCOL));
        MemorySegment.copy(link, LINK_ENDPOINTS, description, DESC_ENDPOINTS, 2 * ENDPOINT_BYTES);
        description.set(JAVA_INT, DESC_NOTIFY_NUM, notifies);
        description.set(
                ADDRESS,
                DESC_MEM_HANDLES,
                memories.length == 0 ? MemorySegment.NULL : arena.allocateFrom(JAVA_LONG, memories));
        description.set(JAVA_INT, DESC_MEM_HANDLE_NUM, memories.length);
        return description;
    }

    List<RemoteMemory> remoteMemory(Channel channel) {
        String function = HcclFunction.CHANNEL_GET_REMOTE_MEMS.symbol();
        comm.hcomm().require(function);
        if (channels.values().stream().noneMatch(own -> own.channel().equals(channel))) {
            throw new IllegalArgumentException("the channel is not this communicator's: pass one from acquireChannel");
        }
        int[] count = new int[1];
        long[] memories = new long[1];
        long[] tags = new long[1];
        List<RemoteMemory> found = new ArrayList<>();
        readAfter(
                function,
                hcomm -> hcomm.HcclChannelGetRemoteMems(comm.handle(), channel.unsafeHandle(), count, memories, tags),
                () -> {
                    for (int index = 0; index < count[0]; index++) {
                        MemorySegment memory =
                                at(memories[0], count[0], MEM_BYTES).asSlice(index * MEM_BYTES);
                        MemorySegment tag =
                                at(tags[0], count[0], ADDRESS.byteSize()).getAtIndex(ADDRESS, index);
                        found.add(new RemoteMemory(
                                requireNonNullElse(Ffm.unsafeStringOrNull(tag), ""),
                                memory.get(JAVA_INT, 0) == HcommBinding.COMM_MEM_TYPE_HOST,
                                memory.get(JAVA_LONG, MEM_ADDR),
                                memory.get(JAVA_LONG, MEM_SIZE)));
                    }
                });
        Comm.requireResult(function, found.size()); // The peer's staging buffer is always among them.
        return List.copyOf(found);
    }

    /** The library's arrays may belong to the calling thread, and last until its next call. So they are copied there. */
    private void readAfter(String function, ToIntFunction<HcommBinding> call, Runnable read) {
        comm.call(function, hcomm -> {
            int status = call.applyAsInt(hcomm);
            if (status == HcclBinding.HCCL_SUCCESS) {
                read.run();
            }
            return status;
        });
    }

    private static MemorySegment at(long array, int count, long elementBytes) {
        return Ffm.unsafeSegment(array, array == 0 ? 0 : count * elementBytes, Arena.global());
    }
}
