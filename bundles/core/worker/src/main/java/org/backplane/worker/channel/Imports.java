package org.backplane.worker.channel;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.backplane.api.LiveObject;
import org.backplane.runtime.Handle;
import org.backplane.spi.Owner;
import org.backplane.worker.wire.MalformedMessageException;
import org.jspecify.annotations.Nullable;

/**
 * The other process's objects that this one has received. Each has one stand-in here for as long as that is reachable.
 * That of a live object is the ordinary handle around a proxy, so it closes and retires as any other. It is thread-safe.
 */
final class Imports {
    private static final Cleaner CLEANER = Cleaner.create();

    private static final class Import {
        WeakReference<@Nullable Object> standIn = new WeakReference<>(null);

        @Nullable
        Handle<?> handle;

        long count;
    }

    private final Peer peer;
    private final Map<Long, Import> byId = new HashMap<>();

    Imports(Peer peer) {
        this.peer = peer;
    }

    /**
     * Counts one arrival of an object, and returns its stand-in.
     *
     * @param ownerId the live object that owns it in the other process, or 0
     * @param given whether it is this process's to close, as a result is and a callback's argument is not
     */
    synchronized Object get(long id, List<Class<?>> interfaces, long ownerId, boolean given, Scope scope) {
        Import known = byId.get(id);
        Object standIn = known == null ? null : known.standIn.get();
        if (known != null && standIn != null) {
            known.count++;
            return standIn;
        }
        Import entry = new Import();
        entry.count = 1;
        byId.put(id, entry);
        RemoteObject remote = new RemoteObject(peer, id, scope);
        Cleaner.Cleanable release = CLEANER.register(remote, () -> release(id, entry));
        standIn = remote.proxy(interfaces);
        Optional<Owner> owner = Optional.ofNullable(byId.get(ownerId))
                .<Owner>map(each -> each.handle)
                .or(scope::owner);
        if (given && owner.isPresent() && standIn instanceof AutoCloseable proxy) {
            if (interfaces.getFirst().isAnnotationPresent(LiveObject.class)) {
                remote.liveUntilClosed(release::clean);
                standIn = own(owner.get(), interfaces.getFirst().asSubclass(AutoCloseable.class), proxy, entry);
            } else {
                remote.keep(own(owner.get(), Lease.class, (Lease) () -> {}, entry));
            }
        }
        entry.standIn = new WeakReference<>(standIn);
        return standIn;
    }

    private static <T extends AutoCloseable> T own(Owner owner, Class<T> type, AutoCloseable delegate, Import entry) {
        MalformedMessageException.check(type.isInstance(delegate), "an object is not of its own type");
        Function<Owner, T> factory = handle -> {
            entry.handle = (Handle<?>) handle;
            return type.cast(delegate);
        };
        return owner.own(type, factory);
    }

    private synchronized void release(long id, Import entry) {
        byId.remove(id, entry);
        peer.notices().release(id, entry.count);
    }

    /** Closes every live object, so that later use fails with the reason. */
    void retire(String reason) {
        List<Import> all;
        synchronized (this) {
            all = List.copyOf(byId.values());
        }
        for (Import each : all) {
            if (each.handle != null) {
                each.handle.retire(reason);
            }
        }
    }
}
