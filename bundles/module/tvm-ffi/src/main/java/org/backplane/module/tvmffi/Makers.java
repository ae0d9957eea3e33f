package org.backplane.module.tvmffi;

import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.backplane.api.BackendRetiredException;
import org.backplane.runtime.MemoryMap;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/**
 * Finds the generation that has made an object, by where the object's deleter lies. That need not be the one that hands
 * it to Java: it may come through another library, a global function or a callback.
 */
final class Makers {

    private record Code(long end, Home home) {}

    private final NavigableMap<Long, Code> byStart = new ConcurrentSkipListMap<>();

    /** Notes the mapping that holds one of a library's functions, and with it the rest of its code. */
    void add(long function, Home home) {
        MemoryMap.at(function).ifPresent(code -> byStart.put(code.start(), new Code(code.end(), home)));
    }

    /** Call it before the library is unmapped, since another may then take its place. */
    void remove(Home home) {
        byStart.values().removeIf(code -> code.home().equals(home));
    }

    /** Holds the generation that has an object's deleter, if one has. */
    @Nullable
    Hold<?> hold(long object) {
        long deleter = Memory.getLong(object + Abi.DELETER);
        Map.Entry<Long, Code> below = byStart.floorEntry(deleter);
        if (below == null || deleter >= below.getValue().end()) {
            return null;
        }
        try {
            return below.getValue().home().root().hold();
        } catch (IllegalStateException | BackendRetiredException hasEnded) {
            return null;
        }
    }
}
