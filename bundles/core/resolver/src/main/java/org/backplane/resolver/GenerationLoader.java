package org.backplane.resolver;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.resolver.elf.Original;
import org.backplane.resolver.elf.SystemLibraries;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.osgi.framework.Bundle;

/** Runs the steps of a load, which are find, inspect, probe, open and bind, on each candidate until one passes. */
final class GenerationLoader {
    /** What is done with a candidate that has passed. It takes the private copy over, if there is one. */
    private interface Use {
        Optional<Generation> on(Vetting.Vetted vetted, Optional<PrivateCopy> copy);
    }

    private final NativeLoader loader;
    private final Settings settings;
    private final CacheFolder cache;
    private final Vetting vetting;
    private final GenerationOpener opener;

    GenerationLoader(NativeLoader loader, List<Bundle> core, Settings settings) {
        this.loader = loader;
        this.settings = settings;
        this.cache = new CacheFolder(settings);
        this.vetting = new Vetting(loader, core, cache, settings);
        this.opener = new GenerationOpener(loader, settings, new Copies(loader, cache, vetting), vetting);
    }

    void stop() {
        vetting.stop();
    }

    /** Makes a generation, or says why not. This never throws. */
    Load.Outcome load(Load load) {
        try {
            Library library = load.provider().declaration().library().orElse(null);
            if (library == null) {
                return Load.Outcome.success(
                        opener.open(load, Vetting.Vetted.unchecked(List.of(), List.of()), Optional.empty()), List.of());
            }
            Optional<NativeLibrary> resident = resident(load, library);
            if (resident.isPresent()) {
                String path = Original.pathOf(resident.get().path()).toString();
                return Load.Outcome.success(
                        opener.attach(load, resident.get()),
                        List.of(new BackendStatus.Attempt(path, "already loaded")));
            }
            Vetting.Depth depth = load.byOperator() ? Vetting.Depth.RETRY : Vetting.Depth.RECALL;
            Use open = (vetted, copy) -> Optional.of(opener.open(load, vetted, copy));
            Load.Outcome outcome = tryCandidates(load, library, depth, open);
            Optional<Path> fallback =
                    settings.fallbackLibrary(load.provider().name()).filter(_ -> load.mayFallBack());
            return outcome.generation().isPresent() || fallback.isEmpty()
                    ? outcome
                    : tryCandidates(load.on(fallback.get()), library, depth, open)
                            .insteadOf(outcome);
        } catch (Throwable e) {
            return Load.Outcome.failure(Failures.findingsOf(e, load.provider().name()));
        } finally {
            load.needs().forEach(Generation::release);
        }
    }

    /** Takes the steps of a load that leave the JVM as it is. */
    List<Finding> diagnose(Load load, Library library, boolean run, List<Finding> known) throws InterruptedException {
        List<Finding> unseen = new ArrayList<>();
        Use discard = (vetted, copy) -> {
            copy.ifPresent(PrivateCopy::close);
            // Where the probe could not run the provider, its last run in this JVM is all that is known of it.
            if (run && vetted.checkedWith().isEmpty()) {
                unseen.addAll(known);
            }
            return Optional.empty();
        };
        List<Finding> findings = tryCandidates(
                        load, library, run ? Vetting.Depth.PROBE : Vetting.Depth.INSPECT, discard)
                .findings();
        return unseen.isEmpty() ? findings : unseen;
    }

    List<Finding> diagnose(Path file, boolean run) throws InterruptedException {
        return vetting.vetAlone(file, run);
    }

    private Optional<Path> namedFile(Load load) {
        return load.chosenFile().or(() -> settings.library(load.provider().name()));
    }

    private LibrarySearch search(Load load, Library library) {
        return new LibrarySearch(load.provider().name(), library, settings.environment(), Platform.require());
    }

    private LibrarySearch.Plan plan(Load load, Library library, SystemLibraries system) {
        Optional<Path> named = namedFile(load);
        if (named.isPresent()) {
            return search(load, library).only(named.get());
        }
        Bundle bundle = load.provider().bundle();
        List<Candidate> bundled = library.names().stream()
                .filter(BundleFiles.libraries(bundle)::containsKey)
                .<Candidate>map(name -> new Candidate.Bundled(bundle, name))
                .toList();
        return search(load, library).everywhere(settings.libraryPath(), bundled, system);
    }

    private Load.Outcome tryCandidates(Load load, Library library, Vetting.Depth depth, Use use)
            throws InterruptedException {
        SystemLibraries system = vetting.systemLibraries();
        LibrarySearch.Plan plan = plan(load, library, system);
        List<BackendStatus.Attempt> tried = new ArrayList<>();
        Set<Finding> faults = new LinkedHashSet<>();
        for (Iterator<Candidate> rest = plan.candidates().iterator();
                rest.hasNext() && !load.done().isDone(); ) {
            Candidate candidate = rest.next();
            if (candidate instanceof Candidate.Skipped skipped) {
                tried.add(new BackendStatus.Attempt(skipped.place(), skipped.reason()));
                continue;
            }
            try {
                Load.Outcome passed = attempt(load, library, candidate, depth, use);
                tried.add(new BackendStatus.Attempt(candidate.place(), "loaded"));
                rest.forEachRemaining(other -> {
                    String reason = other instanceof Candidate.Skipped skipped
                            ? skipped.reason()
                            : "not tried: " + candidate.place() + " comes first";
                    if (!reason.equals(Candidate.Skipped.NOT_THERE)) {
                        tried.add(new BackendStatus.Attempt(other.place(), reason));
                    }
                });
                return new Load.Outcome(passed.generation(), passed.findings(), tried);
            } catch (IOException | RuntimeException e) {
                List<Finding> reasons = Failures.findingsOf(e, load.provider().name() + " on " + candidate.place());
                tried.add(new BackendStatus.Attempt(
                        candidate.place(),
                        reasons.stream().map(Finding::message).collect(joining("; "))));
                faults.addAll(reasons);
            }
        }
        return new Load.Outcome(
                Optional.empty(), faults.isEmpty() ? List.of(plan.notFound()) : List.copyOf(faults), tried);
    }

    private Load.Outcome attempt(Load load, Library library, Candidate candidate, Vetting.Depth depth, Use use)
            throws IOException, InterruptedException {
        Optional<PrivateCopy> copy = copyOf(candidate, library);
        Path file = copy.isPresent() ? copy.get().file() : ((Candidate.File) candidate).path();
        Vetting.Vetted vetted;
        try {
            if (copy.isPresent()) {
                copy.get().renameImports(library.renamedImports());
            }
            vetted = vetting.vet(load, file, copy, depth);
            if (!Diagnosis.of(vetted.findings()).usable()) {
                throw new BackendUnavailableException(candidate.place(), vetted.findings());
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            copy.ifPresent(PrivateCopy::close);
            throw e;
        }
        return new Load.Outcome(use.on(vetted, copy), vetted.findings(), List.of());
    }

    private Optional<PrivateCopy> copyOf(Candidate candidate, Library library) {
        return switch (candidate) {
            case Candidate.Bundled(Bundle bundle, String name) -> Optional.of(PrivateCopy.of(bundle, name, cache));
            case Candidate.File(Path file)
            when !library.renamedImports().isEmpty() -> Optional.of(PrivateCopy.of(file, cache));
            default -> Optional.empty();
        };
    }

    /** Returns the process's one copy of such a library, and throws if the user asked for another file. */
    private Optional<NativeLibrary> resident(Load load, Library library) {
        if (library.lifetime() != Library.Lifetime.ONCE_PER_PROCESS) {
            return Optional.empty();
        }
        List<Candidate> asked = namedFile(load)
                .map(path -> search(load, library).only(path).candidates())
                .orElse(List.of());
        Optional<NativeLibrary> found = Stream.concat(
                        load.residentFile().map(Path::toString).stream(), library.names().stream())
                .flatMap(name -> loader.attach(name).stream())
                .findFirst();
        if (found.isEmpty()
                || asked.isEmpty()
                || asked.stream()
                        .anyMatch(each -> each instanceof Candidate.File(Path file)
                                && (found.get().isFile(file)
                                        || Original.isBehind(found.get().path(), file)))) {
            return found;
        }
        try (NativeLibrary loaded = found.get()) {
            throw new BackendUnavailableException(
                    Finding.Code.NEEDS_RESTART,
                    "%s exists once per process and %s is loaded, so %s cannot be"
                            .formatted(
                                    load.provider().name(),
                                    Original.pathOf(loaded.path()),
                                    asked.getFirst().place()),
                    "set " + Settings.libraryKey(load.provider().name()) + " to the new file, and restart the JVM");
        }
    }
}
