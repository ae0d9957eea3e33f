package org.backplane.ascend.runtime;

import java.util.function.Supplier;
import org.backplane.spi.CallThreads;
import org.jspecify.annotations.Nullable;

/** A device's default context, which AscendCL wants current on the calling OS thread. It is made on first use. */
final class DeviceContext {
    private final AclBinding acl;
    private final int device;
    private final CallThreads threads;
    private volatile long context;

    DeviceContext(AclBinding acl, int device, CallThreads threads) {
        this.acl = acl;
        this.device = device;
        this.threads = threads;
    }

    /** Runs work that does not park, unless this is a platform thread. */
    <T extends @Nullable Object> T whileCurrent(Supplier<T> work) {
        long wanted = context();
        long previous = current();
        if (previous == wanted) {
            return work.get();
        }
        acl.check("aclrtSetCurrentContext", acl.aclrtSetCurrentContext(wanted));
        try {
            return work.get();
        } finally {
            // A thread cannot go back to having no context. Nor can it to one that has gone, which is not our failure.
            if (previous != 0) {
                acl.aclrtSetCurrentContext(previous);
            }
        }
    }

    private long context() {
        if (context == 0) {
            // Elsewhere, as it blocks and binds its thread. Threads that race here all get the same context.
            context = threads.call(() -> {
                acl.check("aclrtSetDevice", acl.aclrtSetDevice(device));
                long[] made = new long[1];
                acl.check("aclrtGetCurrentContext", acl.aclrtGetCurrentContext(made));
                return made[0];
            });
        }
        return context;
    }

    private long current() {
        long[] found = new long[1];
        if (acl.aclrtGetCurrentContext(found) == AclBinding.ACL_SUCCESS) {
            return found[0];
        }
        acl.aclGetRecentErrMsg(); // Clears the text, which would otherwise be given for a later failure.
        return 0;
    }
}
