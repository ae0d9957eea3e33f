package org.backplane.worker.channel;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.backplane.spi.Owner;

/**
 * What the calls through one service have in common, with those on the objects and callbacks that come of them.
 *
 * @param name the backend or the module, for messages
 * @param owner has the live objects that arrive. Only a parent has one.
 * @param contracts gives this process's own object for a contract that a value refers to, as a device does
 * @param deadline how long a call may wait for the other process, or zero for no limit
 */
public record Scope(
        String name,
        Optional<Owner> owner,
        Function<Class<?>, Optional<Object>> contracts,
        Supplier<Duration> deadline) {
    /** Returns a scope in which only values and callbacks cross. */
    public static Scope plain(String name, Supplier<Duration> deadline) {
        return new Scope(name, Optional.empty(), _ -> Optional.empty(), deadline);
    }
}
