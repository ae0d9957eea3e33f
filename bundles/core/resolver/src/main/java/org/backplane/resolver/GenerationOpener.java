package org.backplane.resolver;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Threads;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;

/** The part of a load that happens in this JVM: opens the libraries, and has the provider bind them. */
final class GenerationOpener {
    private final NativeLoader loader;
    private final Settings settings;
    private final Copies copies;
    private final Vetting vetting;

    GenerationOpener(NativeLoader loader, Settings settings, Copies copies, Vetting vetting) {
        this.vetting = vetting;
        this.copies = copies;
        this.loader = loader;
        this.settings = settings;
    }

    Generation open(Load load, Vetting.Vetted vetted, Optional<PrivateCopy> copy) {
        Resources resources = new Resources(load.provider().name(), settings::drain);
        copy.ifPresent(made -> resources.afterUnload(() -> copies.retire(made.scratch())));
        ProbeRequest.Step step = ProbeRequest.Step.of(load.provider(), vetted.libraries());
        return build(load, resources, vetted, () -> {
            vetted.prepare().run();
            resources.open(loader, step);
        });
    }

    Generation attach(Load load, NativeLibrary resident) {
        Resources resources = new Resources(load.provider().name(), settings::drain);
        return build(
                load,
                resources,
                Vetting.Vetted.unchecked(List.of(resident.path()), List.of()),
                () -> resources.attach(resident, ProbeRequest.Step.of(load.provider(), List.of())));
    }

    /** Runs on a thread that ends before the library is unmapped, and that is left behind if it hangs. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private Generation build(Load load, Resources resources, Vetting.Vetted vetted, Runnable openLibraries) {
        String name = load.provider().name();
        for (Generation need : load.needs()) {
            need.retain();
            resources.afterUnload(need::release);
        }
        WorkerThreads thread = resources.newThreads(1, Threads.STACK);
        CompletableFuture<Generation> built = thread.last(() -> load.run(() -> {
            openLibraries.run();
            return bind(load, resources, vetted);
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
                    name, vetted.explain().apply(Failures.findingsOf(built.exceptionNow(), subject)));
        }
        return built.join();
    }

    private Generation bind(Load load, Resources resources, Vetting.Vetted vetted) throws Exception {
        Provider provider = load.provider();
        ClassPreloader.preload(provider.bundle());
        GenerationBuilder builder = new GenerationBuilder(
                provider.declaration(),
                load.services(),
                loader,
                resources,
                new Surroundings(
                        settings,
                        load.self().andThen(Optional::of),
                        Optional.of(copies),
                        file -> vetting.admit(
                                file, provider.declaration().library().orElseThrow())));
        List<Finding> warnings = new ArrayList<>(vetted.findings());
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
        if (vetted.checkedWith().filter(builder::agreesWith).isEmpty()) {
            builder.runChecks();
        }
        Offer offer = Offer.of(provider, builder, List.copyOf(warnings));
        return new Generation(load.id(), offer, builder.implementations(), resources, load.origins(vetted.libraries()));
    }
}
