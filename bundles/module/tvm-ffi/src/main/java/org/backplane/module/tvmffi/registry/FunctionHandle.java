package org.backplane.module.tvmffi.registry;

import java.lang.reflect.Method;
import java.util.List;
import org.backplane.device.Stream;
import org.backplane.module.tvmffi.call.FunctionLink;
import org.backplane.module.tvmffi.call.LiveObjects;
import org.backplane.module.tvmffi.call.NativeFunction;
import org.backplane.module.tvmffi.stream.StreamCalls;
import org.backplane.module.tvmffi.typed.Proxies;
import org.backplane.module.tvmffi.typed.TypedCalls;
import org.jspecify.annotations.Nullable;

/** A function with every way of calling it. */
public final class FunctionHandle extends NativeFunction {
    FunctionHandle(FunctionLink link, LiveObjects.@Nullable FunctionHandle object) {
        super(link, object);
    }

    @Override
    public void launch(Stream stream, @Nullable Object... arguments) {
        StreamCalls.run(link, stream, arguments, false);
    }

    @Override
    public @Nullable Object callOn(Stream stream, @Nullable Object... arguments) {
        return StreamCalls.run(link, stream, arguments, true);
    }

    @Override
    public <T> T as(Class<T> type) {
        List<Method> methods = Proxies.methodsOf(type);
        if (methods.size() != 1) {
            throw new IllegalArgumentException(type.getName() + " has " + methods.size()
                    + " abstract methods, and a function implements one: use KernelModule.bind");
        }
        return TypedCalls.implement(type, _ -> link);
    }
}
