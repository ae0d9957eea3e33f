package org.backplane.module.tvmffi;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import org.backplane.device.Stream;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelFunction;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** A function as callers hold it. */
final class NativeFunction implements KernelFunction {
    private final Site site;
    private final Leases.@Nullable FunctionHandle object;

    NativeFunction(Site site) {
        this(site, null);
    }

    private NativeFunction(Site site, Leases.@Nullable FunctionHandle object) {
        this.site = site;
        this.object = object;
    }

    /** Takes a new reference to a function object. */
    static NativeFunction ofObject(Home home, long function, FunctionInfo info) {
        PinnedSite site =
                PinnedSite.of(Target.ofObject(home, function, info), () -> new ObjectReference(home, function));
        return new NativeFunction(site, site.lease());
    }

    /** Holds its native object. A library's export has none, and is passed to kernels as a callback. */
    Optional<Hold<ObjectReference>> hold() {
        return Optional.ofNullable(object).map(lease -> Hold.on(lease, ObjectReference.class));
    }

    @Override
    public FunctionInfo info() {
        return site.info();
    }

    @Override
    public @Nullable Object call(@Nullable Object... arguments) {
        return DynamicCalls.call(site, arguments);
    }

    @Override
    public void launch(Stream stream, @Nullable Object... arguments) {
        StreamCalls.run(site, stream, arguments, false);
    }

    @Override
    public @Nullable Object callOn(Stream stream, @Nullable Object... arguments) {
        return StreamCalls.run(site, stream, arguments, true);
    }

    @Override
    public <T> T as(Class<T> type) {
        List<Method> methods = Proxies.methodsOf(type);
        if (methods.size() != 1) {
            throw new IllegalArgumentException(type.getName() + " has " + methods.size()
                    + " abstract methods, and a function implements one: use KernelModule.bind");
        }
        return TypedCalls.implement(type, _ -> site);
    }

    @Override
    public void close() {
        site.close();
    }

    @Override
    public String toString() {
        FunctionInfo info = info();
        return info.name() + info.signature().map(Object::toString).orElse("");
    }
}
