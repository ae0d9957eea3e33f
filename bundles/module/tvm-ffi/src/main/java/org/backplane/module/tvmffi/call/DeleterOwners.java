package org.backplane.module.tvmffi.call;

import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.backplane.api.BackendRetiredException;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.runtime.MemoryMap;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/**
 * Finds the generation that has made an object, by where the object's deleter lies. That need not be the one that hands
 * it to Java: it may come through another library, a global function or a callback.
 */
public final class DeleterOwners {

    private record Code(long end, ObjectOwner owner) {}

    private final NavigableMap<Long, Code> byStart = new ConcurrentSkipListMap<>();

    /** Notes the mapping that holds one of a library's functions, and with it the rest of its code. */
    public void add(long function, ObjectOwner owner) {
        MemoryMap.at(function).ifPresent(code -> byStart.put(code.start(), new Code(code.end(), owner)));
    }

    /** Forgets a generation's code. Call it before that is unmapped, since another library may get the addresses. */
    public void remove(ObjectOwner owner) {
        byStart.values().removeIf(code -> code.owner().equals(owner));
    }

    /** Returns the generation that has an object's deleter, if one has. */
    @Nullable
    ObjectOwner find(long object) {
        long deleter = Memory.getLong(object + Abi.DELETER);
        Map.Entry<Long, Code> below = byStart.floorEntry(deleter);
        return below == null || deleter >= below.getValue().end()
                ? null
                : below.getValue().owner();
    }

    /** Holds that generation. */
    @Nullable
    Hold<?> hold(long object) {
        ObjectOwner owner = find(object);
        try {
            return owner == null ? null : owner.root().hold();
        } catch (IllegalStateException | BackendRetiredException hasEnded) {
            return null;
        }
    }
}
