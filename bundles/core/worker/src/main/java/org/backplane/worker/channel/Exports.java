package org.backplane.worker.channel;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import org.backplane.worker.wire.MalformedMessageException;

/**
 * This process's objects that the other one can call. Each sending of an object is counted, and the receiver gives back
 * as many counts as it got, so one that is sent again while its release is on the way stays. It is thread-safe.
 */
final class Exports {
    static final class Export {
        final long id;
        final Object object;
        final Scope scope;
        private long count;

        Export(long id, Object object, Scope scope) {
            this.id = id;
            this.object = object;
            this.scope = scope;
        }
    }

    private final Map<Long, Export> byId = new HashMap<>();
    private final IdentityHashMap<Object, Export> byObject = new IdentityHashMap<>();
    private long lastId;

    /** Counts one sending of an object, and returns its id, which is positive. */
    synchronized long add(Object object, Scope scope) {
        Export export = byObject.computeIfAbsent(object, _ -> new Export(++lastId, object, scope));
        byId.put(export.id, export);
        export.count++;
        return export.id;
    }

    /** Adds an object whose id both processes know. */
    synchronized void addRoot(long id, Object object, Scope scope) {
        byId.put(id, new Export(id, object, scope));
    }

    synchronized void removeRoot(long id) {
        byId.remove(id);
    }

    synchronized Export get(long id) {
        Export export = byId.get(id);
        if (export == null) {
            throw new MalformedMessageException("it names an unknown object");
        }
        return export;
    }

    synchronized Optional<Long> idOf(Object object) {
        return Optional.ofNullable(byObject.get(object)).map(export -> export.id);
    }

    synchronized void release(long id, long count) {
        Export export = byId.get(id);
        if (export != null && id > 0 && (export.count -= count) <= 0) {
            byId.remove(id);
            byObject.remove(export.object);
        }
    }

    synchronized void clear() {
        byId.clear();
        byObject.clear();
    }
}
