package org.backplane.module.tvmffi;

import java.lang.ref.Reference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.backplane.module.FunctionInfo;
import org.backplane.runtime.Handle;
import org.backplane.spi.Hold;

/**
 * A function of one generation, which it keeps loaded.
 *
 * @param handle counts the lease's calls
 */
record PinnedSite(Leases.FunctionHandle lease, Handle<?> handle, Target target) implements Site {
    /** Makes one that owns what the factory makes. */
    static PinnedSite of(Target target, Supplier<Leases.FunctionHandle> factory) {
        Handle<?>[] handle = new Handle<?>[1];
        Leases.FunctionHandle lease = target.home().root().own(Leases.FunctionHandle.class, owner -> {
            handle[0] = (Handle<?>) owner;
            return factory.get();
        });
        return new PinnedSite(lease, handle[0], target);
    }

    @Override
    public Target enter(long frame) {
        try {
            handle.enter();
            return target;
        } finally {
            Reference.reachabilityFence(lease);
        }
    }

    @Override
    public void exit(Target entered, long frame, boolean failed) {
        handle.exit();
    }

    @Override
    public Hold<?> hold(Target entered) {
        return handle.hold();
    }

    @Override
    public void require(Consumer<FunctionInfo> check) {
        check.accept(target.info());
    }

    @Override
    public FunctionInfo info() {
        return target.info();
    }

    @Override
    public void close() {
        lease.close();
    }
}
