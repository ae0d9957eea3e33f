package org.backplane.module.tvmffi.call;

import java.util.Optional;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelFunction;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** A function as callers hold it, with its dynamic call. The {@link Factory} adds the typed calls and those on streams. */
public abstract class NativeFunction implements KernelFunction {
    protected final FunctionLink link;
    private final LiveObjects.@Nullable FunctionHandle object;

    public interface Factory {
        NativeFunction create(FunctionLink link, LiveObjects.@Nullable FunctionHandle object);
    }

    protected NativeFunction(FunctionLink link, LiveObjects.@Nullable FunctionHandle object) {
        this.link = link;
        this.object = object;
    }

    /** Takes a new reference to a function object. */
    static NativeFunction ofObject(ObjectOwner owner, long function, FunctionInfo info) {
        PinnedLink link =
                PinnedLink.of(CallTarget.ofObject(owner, function, info), () -> new ObjectReference(owner, function));
        return owner.engine().functions.create(link, link.lease());
    }

    /** Holds its native object. A library's export has none, and is passed to kernels as a callback. */
    Optional<Hold<ObjectReference>> hold() {
        return Optional.ofNullable(object).map(lease -> Hold.on(lease, ObjectReference.class));
    }

    @Override
    public FunctionInfo info() {
        return link.info();
    }

    @Override
    public @Nullable Object call(@Nullable Object... arguments) {
        return DynamicCalls.call(link, arguments);
    }

    @Override
    public void close() {
        link.close();
    }

    @Override
    public String toString() {
        FunctionInfo info = info();
        return info.name() + info.signature().map(Object::toString).orElse("");
    }
}
