package org.backplane.module.tvmffi.registry;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.module.FunctionInfo;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.DynamicCalls;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.library.ContextSymbols;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Workers;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;

/** The worker's side of an isolated module: one ordinary generation, which lasts as long as the process. */
public final class ModuleInWorker implements Workers.Factory<RemoteModule> {
    private static final Duration NEVER_DRAINS = Duration.ofDays(1);

    private record Key(String function, boolean queryImports) {}

    private record Loaded(ModuleGeneration generation, Map<Key, Optional<CallTarget>> targets) implements RemoteModule {
        @Override
        public Description describe() {
            return new Description(
                    generation.parts(),
                    generation.functions(),
                    generation.classes(),
                    generation.code().device());
        }

        @Override
        public Optional<FunctionInfo> find(String function, boolean queryImports) {
            return generation.code().find(function, queryImports).map(CallTarget::info);
        }

        @Override
        public @Nullable Object call(String function, boolean queryImports, @Nullable Object[] arguments) {
            Optional<CallTarget> target = targets.computeIfAbsent(
                    new Key(function, queryImports), _ -> generation.code().find(function, queryImports));
            return DynamicCalls.call(target.orElseThrow(), arguments);
        }
    }

    private static final class Copies implements LibraryCopies {
        private final Workers.Host host;

        Copies(Workers.Host host) {
            this.host = host;
        }

        @Override
        public LibraryCopy of(Path file) {
            return host.copyOf(file);
        }

        @Override
        public LibraryCopy of(Bundle bundle, String fileName) {
            throw new IllegalStateException("a worker has no bundles");
        }
    }

    /** For the worker, which makes it by reflection. */
    public ModuleInWorker() {}

    @Override
    public RemoteModule create(Object given, Workers.Host host) {
        RemoteModule.Request request = (RemoteModule.Request) given;
        ModuleEnvironment environment = new ModuleEnvironment(
                Optional.empty(),
                host::awaitBackend,
                host.loader(),
                new Copies(host),
                () -> NEVER_DRAINS,
                request::settings);
        ContextSymbols symbols = new ContextSymbols(new Engine(environment, FunctionHandle::new));
        ModuleGeneration generation = request.file()
                .map(file -> ModuleGeneration.of(symbols, request.name(), request.source(), () -> host.copyOf(file)))
                .orElseGet(() -> ModuleGeneration.of(symbols, request.libraryBin()));
        return new Loaded(generation, new ConcurrentHashMap<>());
    }
}
