package org.backplane.runtime;

import java.lang.ref.Cleaner;

/** Runs actions on a cleaner's thread after the garbage collector's work. The thread starts with the first live object. */
final class Collector {
    private static final Cleaner CLEANER = Cleaner.create();

    private Collector() {}

    static Cleaner.Cleanable whenCollected(Object object, Runnable action) {
        return CLEANER.register(object, action);
    }

    static Cleaner.Cleanable afterNextCollection(Runnable action) {
        return CLEANER.register(new Object(), action);
    }
}
