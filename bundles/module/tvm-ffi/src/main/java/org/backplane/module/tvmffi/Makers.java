package org.backplane.module.tvmffi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/**
 * Finds the generation that has made an object, by where the object's deleter lies. That need not be the one that hands
 * it to Java: it may come through another library, a global function or a callback.
 */
final class Makers {
    private static final String MAPS = "/proc/self/maps";

    private record Code(long end, Home home) {}

    private final NavigableMap<Long, Code> byStart = new ConcurrentSkipListMap<>();

    /** Notes the mapping that holds one of a library's functions, and with it the rest of its code. */
    void add(long function, Home home) {
        try (InputStream in = new FileInputStream(MAPS)) { // A channel would fail on an interrupted thread.
            new String(in.readAllBytes(), ISO_8859_1).lines().forEach(line -> {
                int dash = line.indexOf('-');
                long start = Long.parseUnsignedLong(line, 0, dash, 16);
                long end = Long.parseUnsignedLong(line, dash + 1, line.indexOf(' '), 16);
                if (start <= function && function < end) {
                    byStart.put(start, new Code(end, home));
                }
            });
        } catch (IOException e) {
            throw new BackplaneException("cannot read " + MAPS + ": " + e, e);
        }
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
