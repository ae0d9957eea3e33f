package org.backplane.device.spi;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.backplane.spi.Hold;

/** Holds that end together, such as those of a graph on its buffers. It is thread-safe. */
public final class Holds implements AutoCloseable {
    private final Set<Hold<?>> holds = new LinkedHashSet<>();

    public Holds() {}

    /** Takes a lasting hold on the same object, unless it has one. */
    public synchronized void add(Hold<?> hold) {
        Hold<?> lasting = hold.again();
        if (!holds.add(lasting)) {
            lasting.close();
        }
    }

    /** Takes a hold on everything that the other holds now. */
    public void addAll(Holds other) {
        List<Hold<?>> theirs;
        synchronized (other) {
            theirs = other.holds.stream().<Hold<?>>map(Hold::again).toList();
        }
        theirs.forEach(this::add);
        theirs.forEach(Hold::close);
    }

    @Override
    public void close() {
        List<Hold<?>> ended;
        synchronized (this) {
            ended = List.copyOf(holds);
            holds.clear();
        }
        ended.forEach(Hold::close);
    }
}
