package org.backplane.module.tvmffi;

import org.backplane.module.KernelObject;
import org.backplane.spi.Hold;

/** An object of a type that Java knows nothing of. */
final class NativeObject implements KernelObject {
    private final Engine engine;
    private final int typeIndex;
    private final Leases.ObjectHandle lease;

    NativeObject(Home home, long object) {
        this.engine = home.engine();
        this.typeIndex = Memory.getInt(object + Abi.TYPE_INDEX);
        this.lease = home.root().own(Leases.ObjectHandle.class, _ -> new ObjectReference(home, object));
    }

    Hold<ObjectReference> hold() {
        return Hold.on(lease, ObjectReference.class);
    }

    @Override
    public int typeIndex() {
        return typeIndex;
    }

    @Override
    public String typeKey() {
        return engine.runtime("the name of a type").typeKey(typeIndex);
    }

    @Override
    public void close() {
        lease.close();
    }

    @Override
    public String toString() {
        return lease + " with the type index " + typeIndex;
    }
}
