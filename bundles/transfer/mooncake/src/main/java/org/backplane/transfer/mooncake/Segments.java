package org.backplane.transfer.mooncake;

import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.api.NativeCallException;

/**
 * The peers that one engine knows, by their addresses. It is thread-safe.
 *
 * <p>Mooncake keeps what it has learnt of an address, and opens it from that also when nothing answers there any more.
 * So each is forgotten with its connection, or when another peer turns up on its port.
 */
final class Segments {
    private final MooncakeBinding mooncake;
    private final MemorySegment engine;
    private final Map<String, Segment> latest = new ConcurrentHashMap<>();

    Segments(MooncakeBinding mooncake, MemorySegment engine) {
        this.mooncake = mooncake;
        this.engine = engine;
    }

    /** It is called one at a time. */
    Segment open(String address) {
        Segment earlier = latest.get(address);
        if (earlier != null) {
            earlier.close();
        }
        int id = mooncake.openSegmentNoCache(engine, address);
        if (id < 0) {
            throw new NativeCallException(
                    "openSegmentNoCache", id, "nothing answers at " + address + "; " + MooncakeConnection.GONE);
        }
        Segment segment = new Segment(address, id);
        latest.put(address, segment);
        return segment;
    }

    /** One peer. Once it is forgotten, Mooncake fails what is sent to its id. */
    final class Segment {
        private final String address;
        private final int id;

        private Segment(String address, int id) {
            this.address = address;
            this.id = id;
        }

        int id() {
            return id;
        }

        /** It leaves the map only once Mooncake has forgotten it, so a successor is never forgotten in its place. */
        synchronized void close() {
            if (equals(latest.get(address))) {
                mooncake.removeLocalSegment(engine, address);
                latest.remove(address);
            }
        }
    }
}
