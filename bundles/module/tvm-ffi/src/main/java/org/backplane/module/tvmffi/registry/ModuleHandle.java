package org.backplane.module.tvmffi.registry;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.ModulePart;
import org.backplane.module.tvmffi.call.FunctionLink;
import org.backplane.module.tvmffi.call.LiveObjects;
import org.backplane.module.tvmffi.call.PinnedLink;
import org.backplane.module.tvmffi.typed.TypedCalls;
import org.backplane.spi.Hold;
import org.backplane.spi.UserText;

/** A module as callers hold it. */
public abstract sealed class ModuleHandle implements KernelModule {
    /** A handle that follows a name. */
    public static final class Following extends ModuleHandle {
        private final NamedModule module;

        public Following(NamedModule module) {
            super("the module " + module.name());
            this.module = module;
        }

        @Override
        <T> T withGeneration(Function<ModuleGeneration, T> action) {
            return module.withServing(action);
        }

        @Override
        Optional<FunctionLink> link(String name, boolean queryImports) {
            return module.follow(name, queryImports);
        }
    }

    /** A handle that keeps one generation loaded. */
    static final class Pinned extends ModuleHandle {
        private record Pin(ModuleGeneration generation) implements LiveObjects.ModuleHandle {
            @Override
            public void close() {}
        }

        private final LiveObjects.ModuleHandle lease;

        Pinned(ModuleGeneration generation) {
            super("the module from " + generation.source());
            this.lease = generation.owner().root().own(LiveObjects.ModuleHandle.class, _ -> new Pin(generation));
        }

        @Override
        <T> T withGeneration(Function<ModuleGeneration, T> action) {
            try (Hold<Pin> pin = Hold.on(lease, Pin.class)) {
                return action.apply(pin.get().generation());
            }
        }

        @Override
        Optional<FunctionLink> link(String name, boolean queryImports) {
            return withGeneration(generation ->
                    generation.code().find(name, queryImports).map(target -> PinnedLink.of(target, () -> () -> {})));
        }

        @Override
        public void close() {
            super.close();
            lease.close();
        }
    }

    private final String subject;
    private final List<FunctionLink> bound = new ArrayList<>();
    private volatile boolean closed;

    private ModuleHandle(String subject) {
        this.subject = subject;
    }

    abstract <T> T withGeneration(Function<ModuleGeneration, T> action);

    abstract Optional<FunctionLink> link(String name, boolean queryImports);

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("this handle of " + subject + " is closed: take a new one");
        }
    }

    @Override
    public List<ModulePart> parts() {
        requireOpen();
        return withGeneration(ModuleGeneration::parts);
    }

    @Override
    public Optional<KernelFunction> find(String name, boolean queryImports) {
        requireOpen();
        return link(name, queryImports).map(found -> new FunctionHandle(found, null));
    }

    @Override
    public KernelFunction function(String name) {
        return find(name, true).orElseThrow(() -> missing(name));
    }

    private IllegalArgumentException missing(String name) {
        List<String> known =
                parts().stream().flatMap(part -> part.functions().stream()).toList();
        return new IllegalArgumentException(subject + " has no function '" + name + "'"
                + UserText.suggestion(name, known).orElse("; module:info lists its functions"));
    }

    @Override
    public <T> T bind(Class<T> type) {
        requireOpen();
        List<FunctionLink> links = new ArrayList<>();
        try {
            T implementation = TypedCalls.implement(type, method -> linkMethod(method, links));
            synchronized (bound) {
                requireOpen();
                bound.addAll(links);
            }
            return implementation;
        } catch (RuntimeException e) {
            links.forEach(FunctionLink::close);
            throw e;
        }
    }

    private FunctionLink linkMethod(Method method, List<FunctionLink> links) {
        String snakeCase =
                method.getName().replaceAll("([a-z0-9])([A-Z])", "$1_$2").toLowerCase(Locale.ROOT);
        FunctionLink link =
                link(method.getName(), true).or(() -> link(snakeCase, true)).orElseThrow(() -> missing(snakeCase));
        links.add(link);
        return link;
    }

    @Override
    public KernelModule pin() {
        requireOpen();
        return withGeneration(Pinned::new);
    }

    @Override
    public void close() {
        List<FunctionLink> links;
        synchronized (bound) {
            closed = true;
            links = List.copyOf(bound);
            bound.clear();
        }
        links.forEach(FunctionLink::close);
    }

    @Override
    public String toString() {
        return subject;
    }
}
