package org.backplane.module.tvmffi.call;

import org.backplane.module.KernelObject;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** A native object, whose members are reached through the type table. */
final class NativeObject implements KernelObject {
    private final Engine engine;
    private final int typeIndex;
    private final LiveObjects.ObjectHandle lease;

    NativeObject(ObjectOwner owner, long object) {
        this.engine = owner.engine();
        this.typeIndex = Memory.getInt(object + Abi.TYPE_INDEX);
        this.lease = owner.root().own(LiveObjects.ObjectHandle.class, _ -> new ObjectReference(owner, object));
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
        return engine.runtime("the name of a type").types().nameOf(typeIndex);
    }

    @Override
    public ReflectedClass kernelClass() {
        return engine.runtime("the class of an object").types().get(typeIndex);
    }

    @Override
    public @Nullable Object call(String method, @Nullable Object... arguments) {
        synchronized (lease) {
            return kernelClass().callOn(this, method, arguments);
        }
    }

    @Override
    public @Nullable Object get(String field) {
        synchronized (lease) {
            try (Hold<ObjectReference> held = hold()) {
                return kernelClass().read(held.get().address(), field);
            }
        }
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
