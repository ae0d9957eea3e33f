package org.backplane.nvidia.cuda;

import static java.util.Objects.requireNonNull;

import java.lang.ref.WeakReference;
import java.util.function.Function;
import org.backplane.spi.Owner;

/** Lets a live object's implementation reach the handle that callers have. It is weak, so a forgotten one is collected. */
final class OwnHandle<T extends AutoCloseable> {
    private volatile WeakReference<T> handle = new WeakReference<>(null);

    private OwnHandle() {}

    static <T extends AutoCloseable> T own(Owner owner, Class<T> type, Function<OwnHandle<T>, T> factory) {
        OwnHandle<T> self = new OwnHandle<>();
        T handle = owner.own(type, _ -> factory.apply(self));
        self.handle = new WeakReference<>(handle);
        return handle;
    }

    /** Returns the handle, during a call through it. */
    T get() {
        return requireNonNull(handle.get());
    }
}
