package org.backplane.transfer.mooncake;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.backplane.api.BackplaneException;
import org.backplane.api.NativeCallException;
import org.backplane.device.Device;
import org.backplane.runtime.Ffm;
import org.backplane.transfer.Notification;
import org.backplane.transfer.spi.Engine;
import org.backplane.transfer.spi.Memory;

/** One Mooncake transfer engine, over TCP and with no metadata server. */
final class MooncakeEngine implements Engine {
    static final String SEE_LOG = "see Mooncake's message on standard error";
    private static final int ADDRESS_BYTES = 128;
    private static final Pattern HOST_AND_PORT = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}:\\d{1,5}");

    private final MooncakeBinding mooncake;
    private final boolean hasCuda;
    private final MemorySegment engine;
    private final String agent;
    private final Segments segments;

    private MooncakeEngine(MooncakeBinding mooncake, boolean hasCuda, MemorySegment engine, String agent) {
        this.mooncake = mooncake;
        this.hasCuda = hasCuda;
        this.engine = engine;
        this.agent = agent;
        this.segments = new Segments(mooncake, engine);
    }

    static MooncakeEngine start(MooncakeBinding mooncake, boolean hasCuda, String agent, String host) {
        // With this handshake it picks its own port, and dials only the peers that are loaded.
        MemorySegment engine = mooncake.createTransferEngine("P2PHANDSHAKE", host, host, 0, /* autoDiscover= */ 0);
        if (engine.address() == 0) {
            throw new BackplaneException("Mooncake made no engine: " + SEE_LOG);
        }
        if (mooncake.installTransport(engine, "tcp", MemorySegment.NULL).address() == 0) {
            mooncake.destroyTransferEngine(engine);
            throw new BackplaneException(
                    "Mooncake started no TCP transport: build it with -DUSE_TCP=ON, or " + SEE_LOG);
        }
        return new MooncakeEngine(mooncake, hasCuda, engine, agent);
    }

    @Override
    public void register(Memory memory) {
        String location = memory.device().map(this::location).orElse("cpu:0");
        check(
                "registerLocalMemory",
                mooncake.registerLocalMemory(engine, start(memory), memory.byteSize(), location, /* remote= */ 1));
    }

    /** Mooncake accepts any address, and would crash on one that it takes for the host's. */
    private String location(Device device) {
        if (!hasCuda || !device.backend().startsWith("cuda")) {
            throw new BackplaneException("this build cannot reach the memory of " + device
                    + ": register a pinned buffer, or for an NVIDIA device build Mooncake with -DUSE_CUDA=ON");
        }
        return "cuda:" + device.index();
    }

    @Override
    public void deregister(Memory memory) {
        check("unregisterLocalMemory", mooncake.unregisterLocalMemory(engine, start(memory)));
    }

    private static MemorySegment start(Memory memory) {
        return MemorySegment.ofAddress(memory.unsafeAddress());
    }

    @Override
    public byte[] metadata() {
        byte[] address = new byte[ADDRESS_BYTES];
        check("getLocalIpAndPort", mooncake.getLocalIpAndPort(engine, address, address.length));
        return Ffm.readChars(MemorySegment.ofArray(address)).getBytes(UTF_8);
    }

    @Override
    public Connection connect(String peer, byte[] metadata) {
        String address = new String(metadata, UTF_8);
        if (!HOST_AND_PORT.matcher(address).matches()) {
            throw new IllegalArgumentException("the descriptor has no address of a Mooncake engine: get it again");
        }
        // Ports are drawn from a small range. Mooncake would take this engine for the peer.
        if (Arrays.equals(metadata, metadata())) {
            throw new BackplaneException(address + " is now this agent's own address; " + MooncakeConnection.GONE);
        }
        return new MooncakeConnection(mooncake, engine, agent, segments.open(address));
    }

    @Override
    public List<Notification> drainNotifications() {
        int[] count = new int[1];
        MemorySegment messages = mooncake.getNotifsFromEngine(engine, count);
        if (messages.address() == 0) {
            return List.of();
        }
        try {
            MemorySegment pointers = Ffm.unsafeStruct(messages, 2 * ADDRESS.byteSize() * count[0]);
            return LongStream.range(0, count[0])
                    .mapToObj(index -> new Notification(
                            Ffm.unsafeString(pointers.getAtIndex(ADDRESS, 2 * index)),
                            decode(Ffm.unsafeString(pointers.getAtIndex(ADDRESS, 2 * index + 1)))))
                    .toList();
        } finally {
            mooncake.freeNotifsMsgBuf(messages, count[0]);
        }
    }

    /** Messages are C strings, so they travel in Base64. One from a program that does not know that stays as it is. */
    private static byte[] decode(String message) {
        try {
            return Base64.getDecoder().decode(message);
        } catch (IllegalArgumentException notBase64) {
            return message.getBytes(UTF_8);
        }
    }

    @Override
    public void close() {
        mooncake.destroyTransferEngine(engine);
    }

    private static void check(String function, int status) {
        if (status != 0) {
            throw new NativeCallException(function, status, SEE_LOG);
        }
    }
}
