package org.backplane.module.tvmffi.call;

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
public record PinnedLink(LiveObjects.FunctionHandle lease, Handle<?> handle, CallTarget target)
        implements FunctionLink {
    /** Makes one that owns what the factory makes. */
    public static PinnedLink of(CallTarget target, Supplier<LiveObjects.FunctionHandle> factory) {
        Handle<?>[] handle = new Handle<?>[1];
        LiveObjects.FunctionHandle lease = target.owner().root().own(LiveObjects.FunctionHandle.class, owner -> {
            handle[0] = (Handle<?>) owner;
            return factory.get();
        });
        return new PinnedLink(lease, handle[0], target);
    }

    @Override
    public CallTarget enter(long frame) {
        try {
            handle.enter();
            return target;
        } finally {
            Reference.reachabilityFence(lease);
        }
    }

    @Override
    public void exit(CallTarget entered, long frame, boolean failed) {
        handle.exit();
    }

    @Override
    public Hold<?> hold(CallTarget entered) {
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
