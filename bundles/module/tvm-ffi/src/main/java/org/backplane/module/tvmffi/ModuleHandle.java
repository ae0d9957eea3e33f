package org.backplane.module.tvmffi;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.ModulePart;
import org.backplane.spi.Hold;
import org.backplane.spi.UserText;

/** A module as callers hold it. */
abstract sealed class ModuleHandle implements KernelModule {
    /** A handle that follows a name. */
    static final class Following extends ModuleHandle {
        private final NamedModule module;

        Following(NamedModule module) {
            super("the module " + module.name());
            this.module = module;
        }

        @Override
        <T> T withGeneration(Function<ModuleGeneration, T> action) {
            return module.withServing(action);
        }

        @Override
        Optional<Site> site(String name, boolean queryImports) {
            return module.follow(name, queryImports);
        }
    }

    /** A handle that keeps one generation loaded. */
    static final class Pinned extends ModuleHandle {
        private record Pin(ModuleGeneration generation) implements Leases.ModuleHandle {
            @Override
            public void close() {}
        }

        private final Leases.ModuleHandle lease;

        Pinned(ModuleGeneration generation) {
            super("the module from " + generation.source());
            this.lease = generation.home().root().own(Leases.ModuleHandle.class, _ -> new Pin(generation));
        }

        @Override
        <T> T withGeneration(Function<ModuleGeneration, T> action) {
            try (Hold<Pin> pin = Hold.on(lease, Pin.class)) {
                return action.apply(pin.get().generation());
            }
        }

        @Override
        Optional<Site> site(String name, boolean queryImports) {
            return withGeneration(generation ->
                    generation.tree().find(name, queryImports).map(target -> PinnedSite.of(target, () -> () -> {})));
        }

        @Override
        public void close() {
            super.close();
            lease.close();
        }
    }

    private final String subject;
    private final List<Site> bound = new ArrayList<>();
    private volatile boolean closed;

    private ModuleHandle(String subject) {
        this.subject = subject;
    }

    abstract <T> T withGeneration(Function<ModuleGeneration, T> action);

    abstract Optional<Site> site(String name, boolean queryImports);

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
        return site(name, queryImports).map(NativeFunction::new);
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
        List<Site> sites = new ArrayList<>();
        try {
            T implementation = TypedCalls.implement(type, method -> link(method, sites));
            synchronized (bound) {
                requireOpen();
                bound.addAll(sites);
            }
            return implementation;
        } catch (RuntimeException e) {
            sites.forEach(Site::close);
            throw e;
        }
    }

    private Site link(Method method, List<Site> sites) {
        String snakeCase =
                method.getName().replaceAll("([a-z0-9])([A-Z])", "$1_$2").toLowerCase(Locale.ROOT);
        Site site = site(method.getName(), true).or(() -> site(snakeCase, true)).orElseThrow(() -> missing(snakeCase));
        sites.add(site);
        return site;
    }

    @Override
    public KernelModule pin() {
        requireOpen();
        return withGeneration(Pinned::new);
    }

    @Override
    public void close() {
        List<Site> sites;
        synchronized (bound) {
            closed = true;
            sites = List.copyOf(bound);
            bound.clear();
        }
        sites.forEach(Site::close);
    }

    @Override
    public String toString() {
        return subject;
    }
}
