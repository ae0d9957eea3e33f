package org.backplane.module.tvmffi;

import java.util.ArrayList;
import java.util.List;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** Java's reference to a native object, which keeps the library with the object's code loaded. */
final class ObjectReference implements Leases.FunctionHandle, Leases.ObjectHandle {
    /** References that Java has closed while native code has others. They are released together, last. */
    private record Lingering(long object, List<ObjectReference> references) implements Loans.Loan {
        @Override
        public boolean isReturned() {
            return !Counts.isShared(object, references.size());
        }

        @Override
        public void settle() {
            references.forEach(_ -> Counts.release(object));
            references.forEach(ObjectReference::endHolds);
        }
    }

    private final Home home;
    private final long object;
    private final Hold<?> generation;
    private final @Nullable Hold<?> maker;
    private volatile boolean lent;

    /** Takes a new reference. Call it while the home is held. */
    ObjectReference(Home home, long object) {
        this.home = home;
        this.object = object;
        this.generation = home.root().hold();
        this.maker = home.engine().makers.hold(object);
        Counts.retain(object);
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
        if (lent && (maker != null || !home.borrowed()) && Counts.isShared(object, 1)) {
            home.engine().loans.lend(object, present -> {
                Lingering all = present instanceof Lingering known ? known : new Lingering(object, new ArrayList<>());
                all.references().add(this);
                return all;
            });
        } else {
            Counts.release(object);
            endHolds();
        }
    }

    private void endHolds() {
        generation.close();
        if (maker != null) {
            maker.close();
        }
    }
}
