package org.backplane.runtime;

import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The open children of a handle, in the order of their making. It is thread-safe.
 *
 * <p>Each child brings its own link. A hash set would cost a new object its first identity hash, which takes longer than
 * several native calls.
 *
 * <p>A child gets its own {@link Cleaner} registration only if it is still open after a garbage collection. Most are
 * closed by then, and registering takes as long as several native calls too.
 */
final class Children {
    /** A handle's place among its siblings. Its owner's {@code Children} guards it. */
    static final class Link {
        private final Handle<?> handle;
        private @Nullable Link older;
        private @Nullable Link newer;
        private boolean watched;

        Link(Handle<?> handle) {
            this.handle = handle;
        }
    }

    /** Holds the cleaner, so that its thread starts with the first live object. */
    static final class Collector {
        static final Cleaner CLEANER = Cleaner.create();

        private Collector() {}
    }

    private @Nullable Link newest;

    /** Set while a child may be unwatched. */
    private volatile Cleaner.@Nullable Cleanable nextWatch;

    synchronized void add(Link link) {
        link.older = newest;
        if (newest != null) {
            newest.newer = link;
        }
        newest = link;
        if (nextWatch == null) {
            // Nothing refers to this object, so the action runs after the next collection.
            nextWatch = Collector.CLEANER.register(
                    new Object(), () -> takeUnwatched().forEach(Handle::watch));
        }
    }

    private synchronized List<Handle<?>> takeUnwatched() {
        nextWatch = null;
        List<Handle<?>> unwatched = new ArrayList<>();
        for (Link link = newest; link != null && !link.watched; link = link.older) {
            link.watched = true;
            unwatched.add(link.handle);
        }
        return unwatched;
    }

    /** Leaves the cleaner no work for an owner that has ended. */
    void ownerEnded() {
        Cleaner.Cleanable pending = nextWatch;
        if (pending != null) {
            pending.clean();
        }
    }

    /** Does nothing for a link that was never added. */
    @SuppressWarnings("ReferenceEquality")
    synchronized void remove(Link link) {
        if (link.older != null) {
            link.older.newer = link.newer;
        }
        if (link.newer != null) {
            link.newer.older = link.older;
        } else if (newest == link) {
            newest = link.older;
        }
        link.older = null;
        link.newer = null;
    }

    synchronized List<Handle<?>> newestFirst() {
        if (newest == null) {
            return List.of();
        }
        List<Handle<?>> all = new ArrayList<>();
        for (Link link = newest; link != null; link = link.older) {
            all.add(link.handle);
        }
        return all;
    }
}
