package org.backplane.module.tvmffi.call;

import java.util.ArrayList;
import java.util.List;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** Java's reference to a native object, which keeps the library with the object's code loaded. */
final class ObjectReference implements LiveObjects.FunctionHandle, LiveObjects.ObjectHandle {
    /** References that Java has closed while native code has others. They are released together, last. */
    private record SharedReferences(long object, List<ObjectReference> references) implements DeferredReleases.Release {
        @Override
        public boolean isDue() {
            return !ReferenceCounts.isShared(object, references.size());
        }

        @Override
        public void run() {
            references.forEach(_ -> ReferenceCounts.release(object));
            references.forEach(ObjectReference::endHolds);
        }
    }

    private final ObjectOwner owner;
    private final long object;
    private final Hold<?> generation;
    private final @Nullable Hold<?> deleterOwner;
    private volatile boolean lent;

    /** Takes a new reference. Call it while the owner is held. */
    ObjectReference(ObjectOwner owner, long object) {
        this.owner = owner;
        this.object = object;
        this.generation = owner.root().hold();
        this.deleterOwner = owner.engine().deleterOwners.hold(object);
        ReferenceCounts.retain(object);
    }

    long address() {
        return object;
    }

    /** Returns the object for a kernel that may keep it, and that may belong to another library. */
    long lend() {
        lent = true;
        return object;
    }

    @Override
    public void close() {
        if (lent && (deleterOwner != null || !owner.borrowed()) && ReferenceCounts.isShared(object, 1)) {
            owner.engine().deferredReleases.defer(object, present -> {
                SharedReferences all = present instanceof SharedReferences known
                        ? known
                        : new SharedReferences(object, new ArrayList<>());
                all.references().add(this);
                return all;
            });
        } else {
            ReferenceCounts.release(object);
            endHolds();
        }
    }

    private void endHolds() {
        generation.close();
        if (deleterOwner != null) {
            deleterOwner.close();
        }
    }
}
