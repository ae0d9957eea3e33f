package org.backplane.engine.load;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.container.Provider;
import org.backplane.engine.generation.BackendEnvironment;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.Failures;
import org.backplane.engine.generation.GenerationBuilder;
import org.backplane.engine.generation.GenerationResources;
import org.backplane.engine.generation.GenerationThreads;
import org.backplane.engine.generation.LoadStep;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.Threads;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;

/** The part of a load that happens in this JVM: opens the libraries, and has the provider bind them. */
final class GenerationOpener {
    private final OperatingSystem system;
    private final NativeLoader loader;
    private final Settings settings;
    private final CacheFolder cache;
    private final PrivateCopies copies;
    private final LibraryCopies copiesForBackends;
    private final LibraryValidator validator;
    private final WorkerOpener workers;

    GenerationOpener(
            OperatingSystem system,
            NativeLoader loader,
            Settings settings,
            CacheFolder cache,
            LibraryValidator validator,
            WorkerOpener workers,
            Function<PrivateCopies, LibraryCopies> forBackends) {
        this.workers = workers;
        this.system = system;
        this.loader = loader;
        this.settings = settings;
        this.cache = cache;
        this.validator = validator;
        this.copies = new PrivateCopies(system, loader, cache, validator);
        this.copiesForBackends = forBackends.apply(copies);
    }

    BackendGeneration open(LoadRequest load, LibraryValidator.Validated validated, Optional<PrivateCopy> copy) {
        GenerationResources resources = new GenerationResources(load.provider().name(), system, settings::drain);
        copy.ifPresent(made -> resources.afterUnload(() -> copies.retire(made.scratch())));
        LoadStep step = LoadStep.of(load.provider(), validated.libraries());
        return build(load, resources, validated, () -> {
            validated.prepare().run();
            resources.open(loader, step);
        });
    }

    /** Takes the main library's file, or none for a backend in Java. */
    BackendGeneration openInWorker(LoadRequest load, List<Path> library, Optional<PrivateCopy> copy) {
        String name = load.provider().name();
        GenerationResources resources = new GenerationResources(name, system, settings::drain);
        copy.ifPresent(resources::afterUnload);
        try {
            return workers.open(load, library, resources);
        } catch (RuntimeException | Error e) {
            resources.discard(name + " failed to load");
            Deadline.after(settings.drain()).await(resources.lifecycle().ended());
            List<Finding> findings = Failures.findingsOf(e, name);
            throw new BackendUnavailableException(
                    name, copy.map(made -> made.translate(findings)).orElse(findings));
        }
    }

    BackendGeneration attach(LoadRequest load, NativeLibrary resident) {
        GenerationResources resources = new GenerationResources(load.provider().name(), system, settings::drain);
        return build(
                load,
                resources,
                LibraryValidator.Validated.unchecked(List.of(resident.path()), List.of()),
                () -> resources.attach(resident, LoadStep.of(load.provider(), List.of())));
    }

    /** Runs on a thread that ends before the library is unmapped, and that is left behind if it hangs. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private BackendGeneration build(
            LoadRequest load,
            GenerationResources resources,
            LibraryValidator.Validated validated,
            Runnable openLibraries) {
        String name = load.provider().name();
        for (BackendGeneration need : load.needs()) {
            need.retain();
            resources.afterUnload(need::release);
        }
        GenerationThreads thread = resources.newThreads(1, Threads.STACK);
        CompletableFuture<BackendGeneration> built = thread.last(() -> load.run(() -> {
            openLibraries.run();
            return bind(load, resources, validated);
        }));
        if (!Deadline.after(settings.loadTimeout()).await(built.handle((_, _) -> true))) {
            built.whenComplete((late, failure) -> {
                if (failure == null) {
                    late.discard();
                } else {
                    resources.discard(name + " failed to load");
                }
            });
            throw new BackendUnavailableException(
                    Finding.Code.HANGS,
                    name + " did not finish loading in "
                            + settings.loadTimeout().toMillis() + " ms",
                    "raise backplane.probe.timeout if it is only slow, then run backend:reload " + name);
        }
        if (built.isCompletedExceptionally()) {
            // Gone before the next candidate is opened, so that the linker cannot bind that one to these libraries.
            resources.discard(name + " failed to load");
            Deadline.after(settings.drain()).await(resources.lifecycle().ended());
            String subject = name
                    + resources.main().map(library -> " on " + library.path()).orElse("");
            throw new BackendUnavailableException(
                    name, validated.explain().apply(Failures.findingsOf(built.exceptionNow(), subject)));
        }
        return built.join();
    }

    private BackendGeneration bind(
            LoadRequest load, GenerationResources resources, LibraryValidator.Validated validated) throws Exception {
        Provider provider = load.provider();
        provider.bundle().preloadClasses();
        GenerationBuilder builder = new GenerationBuilder(
                provider.declaration(),
                load.services(),
                loader,
                resources,
                new BackendEnvironment(
                        settings,
                        cache,
                        load.self().andThen(Optional::of),
                        Optional.of(copiesForBackends),
                        Optional.of(workers.workersOf(provider.bundle())),
                        file -> validator.admit(
                                file, provider.declaration().library().orElseThrow()),
                        Optional.empty()));
        List<Finding> warnings = new ArrayList<>(validated.findings());
        try {
            builder.open(provider.service());
        } finally {
            warnings.addAll(builder.warnings());
            if (warnings.isEmpty()
                    && provider.declaration()
                            .library()
                            .filter(library -> library.lifetime() == Library.Lifetime.UNLOADABLE)
                            .isPresent()) {
                resources.allowUnloading();
            }
        }
        if (validated.checkedWith().filter(builder::agreesWith).isEmpty()) {
            builder.runChecks();
        }
        return new BackendGeneration(
                load.id(),
                provider,
                builder.info(provider.bundle().version(), warnings),
                builder.implementations(),
                resources,
                load.origins(validated.libraries()));
    }
}
