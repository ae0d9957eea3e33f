package org.backplane.resolver;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;

/** Runs the steps of a load: find, open, bind and check, on each candidate until one passes. */
final class GenerationLoader {
    private final NativeLoader loader;
    private final Settings settings;
    private final LibrarySearch search;

    GenerationLoader(NativeLoader loader, Settings settings) {
        this.loader = loader;
        this.settings = settings;
        this.search = new LibrarySearch(loader, settings);
    }

    /** Loads on a thread of its own, which is left behind if it hangs. This never throws. */
    @SuppressWarnings("FutureReturnValueIgnored")
    Load.Outcome load(Load load) {
        String name = load.provider().name();
        CompletableFuture<Load.Outcome> outcome = new CompletableFuture<>();
        Threads.start("load " + name, () -> {
            try {
                outcome.complete(load.run(() -> tryCandidates(load)));
            } catch (Throwable e) {
                outcome.complete(Load.Outcome.failure(findingsOf(e, name)));
            } finally {
                load.needs().forEach(Generation::release);
            }
        });
        if (Deadline.after(settings.loadTimeout()).await(outcome)) {
            return outcome.join();
        }
        outcome.thenAccept(late -> late.generation().ifPresent(Generation::discard));
        return Load.Outcome.failure(List.of(new Finding(
                Finding.Code.HANGS,
                name + " did not finish loading in " + settings.loadTimeout().toMillis() + " ms",
                "raise backplane.probe.timeout if it is only slow, then run backend:reload " + name)));
    }

    private Load.Outcome tryCandidates(Load load) throws Exception {
        Library library = load.provider().declaration().library().orElse(null);
        if (library == null) {
            return new Load.Outcome(Optional.of(build(load, true, _ -> {})), List.of(), List.of());
        }
        Platform.require();
        LibrarySearch.Plan plan = search.plan(load, library);
        List<BackendStatus.Attempt> tried = new ArrayList<>();
        List<Finding> findings = new ArrayList<>();
        for (Candidate candidate : plan.candidates()) {
            if (candidate instanceof Candidate.Absent) {
                tried.add(new BackendStatus.Attempt(candidate.place(), "not there"));
                continue;
            }
            try {
                boolean unloadable = library.lifetime() == Library.Lifetime.UNLOADABLE;
                Generation generation = build(load, unloadable, resources -> open(candidate, library, resources));
                tried.add(new BackendStatus.Attempt(candidate.place(), "loaded"));
                return new Load.Outcome(Optional.of(generation), List.of(), tried);
            } catch (Throwable e) {
                List<Finding> reasons = findingsOf(e, load.provider().name() + " on " + candidate.place());
                tried.add(new BackendStatus.Attempt(
                        candidate.place(),
                        reasons.stream().map(Finding::message).collect(joining("; "))));
                boolean merelyAbsent = candidate instanceof Candidate.Named
                        && reasons.getFirst().code() == Finding.Code.NOT_FOUND;
                if (!merelyAbsent) {
                    findings.addAll(reasons);
                }
            }
        }
        return new Load.Outcome(
                Optional.empty(),
                findings.isEmpty()
                        ? List.of(plan.notFound())
                        : findings.stream().distinct().toList(),
                tried);
    }

    private Generation build(Load load, boolean unloadable, Consumer<Resources> openLibrary) throws Exception {
        Resources resources = new Resources(load.provider().name(), unloadable);
        for (Generation need : load.needs()) {
            need.retain();
            resources.afterUnload(need::release);
        }
        try {
            openLibrary.accept(resources);
            ClassPreloader.preload(load.provider().bundle());
            return new GenerationBuilder(load, loader, resources).build();
        } catch (Throwable e) {
            // Gone before the next candidate is opened, so that the linker cannot bind that one to these libraries.
            resources.root().retire(load.provider().name() + " failed to load");
            Deadline.after(settings.drain()).await(resources.ended());
            throw e;
        }
    }

    private void open(Candidate candidate, Library library, Resources resources) {
        switch (candidate) {
            case Candidate.File(Path file) -> openFile(file, library, resources);
            case Candidate.Named(String name) -> resources.setMain(loader.open(name));
            case Candidate.Resident(NativeLibrary attached) -> resources.setMain(attached);
            case Candidate.Bundled bundled -> {
                PrivateCopy copy = PrivateCopy.of(bundled.bundle(), settings);
                if (library.lifetime() != Library.Lifetime.ONCE_PER_PROCESS) {
                    resources.afterUnload(copy);
                }
                openFile(copy.folder().resolve(bundled.name()), library, resources);
            }
            case Candidate.Absent _ -> throw new IllegalArgumentException("nothing to open");
        }
    }

    private void openFile(Path file, Library library, Resources resources) {
        for (String name : library.preloads()) {
            Path preload = realOrGiven(file).resolveSibling(name);
            if (Files.exists(preload)) {
                resources.add(loader.open(preload));
            }
        }
        resources.setMain(loader.open(file));
    }

    private static Path realOrGiven(Path file) {
        try {
            return file.toRealPath();
        } catch (IOException explainedByTheLoader) {
            return file;
        }
    }

    private static List<Finding> findingsOf(Throwable failure, String subject) {
        if (failure instanceof BackendUnavailableException unavailable
                && !unavailable.findings().isEmpty()) {
            return unavailable.findings();
        }
        Log.get().log(System.Logger.Level.DEBUG, subject + " failed", failure);
        String text = failure instanceof BackplaneException ? failure.getMessage() : failure.toString();
        String cause = failure.getCause() == null ? "" : ", caused by " + failure.getCause();
        return List.of(new Finding(
                Finding.Code.CHECK_FAILED,
                subject + " failed its set-up or check: " + text + cause,
                "correct that, then run backend:reload"));
    }
}
