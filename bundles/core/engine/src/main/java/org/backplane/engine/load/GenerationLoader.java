package org.backplane.engine.load;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.ProbeClassPath;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.Failures;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.probe.Probe;
import org.backplane.engine.search.Candidate;
import org.backplane.engine.search.LibrarySearch;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.Log;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;

/** Runs the steps of a load, which are find, inspect, probe, open and bind, on each candidate until one passes. */
public final class GenerationLoader {
    /** What is done with a candidate that has passed. It takes the private copy over, if there is one. */
    private interface Use {
        Optional<BackendGeneration> on(LibraryValidator.Validated validated, Optional<PrivateCopy> copy);
    }

    private final OperatingSystem system;
    private final NativeLoader loader;
    private final Settings settings;
    private final CacheFolder cache;
    private final Probe probe;
    private final LibraryValidator validator;
    private final GenerationOpener opener;
    private final WorkerOpener workers;

    /** The last argument adapts the private copies to the interface that backends know, which names the container's bundles. */
    public GenerationLoader(
            OperatingSystem system,
            NativeLoader loader,
            ProbeClassPath classPath,
            Settings settings,
            WorkerOpener workers,
            Function<PrivateCopies, LibraryCopies> copies) {
        this.workers = workers;
        this.system = system;
        this.loader = loader;
        this.settings = settings;
        this.cache = new CacheFolder(settings, system);
        this.probe = new Probe(system, classPath, cache, settings::loadTimeout);
        this.validator = new LibraryValidator(system, loader, Optional.of(probe), cache, settings);
        this.opener = new GenerationOpener(system, loader, settings, cache, validator, workers, copies);
    }

    /** Ends the running probes, and refuses new ones. */
    public void stop() {
        probe.stop();
    }

    /** Hears that a backend's new generation serves. */
    public void served() {
        workers.changed();
    }

    /** Makes a generation, or says why not. This never throws. */
    public LoadRequest.Outcome load(LoadRequest load) {
        try {
            Library library = load.provider().declaration().library().orElse(null);
            if (library == null) {
                return LoadRequest.Outcome.success(openInJava(load), List.of());
            }
            Optional<Path> fallback =
                    settings.fallbackLibrary(load.provider().name()).filter(_ -> load.mayFallBack());
            LoadRequest.Outcome outcome = load(load, library);
            return outcome.generation().isPresent() || fallback.isEmpty()
                    ? outcome
                    : load(load.on(fallback.get()), library).insteadOf(outcome);
        } catch (Throwable e) {
            return LoadRequest.Outcome.failure(
                    Failures.findingsOf(e, load.provider().name()));
        } finally {
            load.needs().forEach(BackendGeneration::release);
        }
    }

    private BackendGeneration openInJava(LoadRequest load) {
        if (workers.isolates(load)) {
            return opener.openInWorker(load, List.of(), Optional.empty());
        }
        List<Finding> warnings = workers.warnings(load);
        warnings.forEach(warning -> Log.warn(warning.toString()));
        return opener.open(load, LibraryValidator.Validated.unchecked(List.of(), warnings), Optional.empty());
    }

    private LoadRequest.Outcome load(LoadRequest load, Library library) throws InterruptedException {
        try {
            if (workers.isolates(load)) {
                Use open = (validated, copy) -> Optional.of(opener.openInWorker(load, validated.libraries(), copy));
                return tryCandidates(load, library, LibraryValidator.Depth.NONE, open);
            }
            Optional<NativeLibrary> resident = resident(load, library);
            if (resident.isPresent()) {
                String path = CopyOrigin.pathOf(resident.get().path()).toString();
                return LoadRequest.Outcome.success(
                        opener.attach(load, resident.get()),
                        List.of(new BackendStatus.Attempt(path, "already loaded")));
            }
            LibraryValidator.Depth depth =
                    load.byOperator() ? LibraryValidator.Depth.RETRY : LibraryValidator.Depth.RECALL;
            return tryCandidates(
                    load, library, depth, (validated, copy) -> Optional.of(opener.open(load, validated, copy)));
        } catch (BackendUnavailableException e) {
            return LoadRequest.Outcome.failure(
                    Failures.findingsOf(e, load.provider().name()));
        }
    }

    /** Takes the steps of a load that leave the JVM as it is. */
    public List<Finding> diagnose(LoadRequest load, Library library, boolean run, List<Finding> known)
            throws InterruptedException {
        List<Finding> unseen = new ArrayList<>();
        Use discard = (validated, copy) -> {
            copy.ifPresent(PrivateCopy::close);
            // Where the probe could not run the provider, its last run in this JVM is all that is known of it.
            if (run && validated.checkedWith().isEmpty()) {
                unseen.addAll(known);
            }
            return Optional.empty();
        };
        List<Finding> findings = tryCandidates(
                        load, library, run ? LibraryValidator.Depth.PROBE : LibraryValidator.Depth.INSPECT, discard)
                .findings();
        return unseen.isEmpty() ? findings : unseen;
    }

    public List<Finding> diagnose(Path file, boolean run) throws InterruptedException {
        return validator.validateAlone(file, run);
    }

    private Optional<Path> namedFile(LoadRequest load) {
        return load.chosenFile().or(() -> settings.library(load.provider().name()));
    }

    private LibrarySearch search(LoadRequest load, Library library) {
        if (library.names().isEmpty()) {
            String name = load.provider().name();
            throw new BackendUnavailableException(name, List.of(Failures.notForThisSystem(name)));
        }
        return new LibrarySearch(load.provider().name(), library, system.installLocations(library, settings));
    }

    private LibrarySearch.Plan plan(LoadRequest load, Library library) {
        Optional<Path> named = namedFile(load);
        if (named.isPresent()) {
            return search(load, library).only(named.get());
        }
        BackendBundle bundle = load.provider().bundle();
        List<Candidate> bundled = library.names().stream()
                .filter(bundle.libraries()::containsKey)
                .<Candidate>map(name -> new Candidate.Bundled(bundle, name))
                .toList();
        return search(load, library).everywhere(settings.libraryPath(), bundled);
    }

    private LoadRequest.Outcome tryCandidates(LoadRequest load, Library library, LibraryValidator.Depth depth, Use use)
            throws InterruptedException {

        LibrarySearch.Plan plan = plan(load, library);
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
                LoadRequest.Outcome passed = attempt(load, library, candidate, depth, use);
                tried.add(new BackendStatus.Attempt(candidate.place(), "loaded"));
                rest.forEachRemaining(other -> {
                    String reason = other instanceof Candidate.Skipped skipped
                            ? skipped.reason()
                            : "not tried: " + candidate.place() + " comes first";
                    if (!reason.equals(Candidate.Skipped.NOT_THERE)) {
                        tried.add(new BackendStatus.Attempt(other.place(), reason));
                    }
                });
                return new LoadRequest.Outcome(passed.generation(), passed.findings(), tried);
            } catch (IOException | RuntimeException e) {
                List<Finding> reasons = Failures.findingsOf(e, load.provider().name() + " on " + candidate.place());
                tried.add(new BackendStatus.Attempt(
                        candidate.place(),
                        reasons.stream().map(Finding::message).collect(joining("; "))));
                faults.addAll(reasons);
            }
        }
        return new LoadRequest.Outcome(
                Optional.empty(), faults.isEmpty() ? List.of(plan.notFound()) : List.copyOf(faults), tried);
    }

    private LoadRequest.Outcome attempt(
            LoadRequest load, Library library, Candidate candidate, LibraryValidator.Depth depth, Use use)
            throws IOException, InterruptedException {
        Optional<PrivateCopy> copy = copyOf(candidate, library);
        Path file = copy.isPresent() ? copy.get().file() : ((Candidate.File) candidate).path();
        LibraryValidator.Validated validated;
        try {
            if (copy.isPresent()) {
                copy.get().renameImports(library.renamedImports(), system);
            }
            validated = validator.validate(load, file, copy, depth);
            if (!Diagnosis.of(validated.findings()).usable()) {
                throw new BackendUnavailableException(candidate.place(), validated.findings());
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            copy.ifPresent(PrivateCopy::close);
            throw e;
        }
        return new LoadRequest.Outcome(use.on(validated, copy), validated.findings(), List.of());
    }

    private Optional<PrivateCopy> copyOf(Candidate candidate, Library library) {
        return switch (candidate) {
            case Candidate.Bundled(BackendBundle bundle, String name) ->
                Optional.of(PrivateCopy.of(bundle, name, cache));
            case Candidate.File(Path file)
            when !library.renamedImports().isEmpty() -> Optional.of(PrivateCopy.of(file, cache, system));
            default -> Optional.empty();
        };
    }

    /** Returns the process's one copy of such a library, and throws if the user asked for another file. */
    private Optional<NativeLibrary> resident(LoadRequest load, Library library) {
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
                                        || CopyOrigin.isBehind(found.get().path(), file)))) {
            return found;
        }
        try (NativeLibrary loaded = found.get()) {
            throw new BackendUnavailableException(
                    Finding.Code.NEEDS_RESTART,
                    "%s exists once per process and %s is loaded, so %s cannot be"
                            .formatted(
                                    load.provider().name(),
                                    CopyOrigin.pathOf(loaded.path()),
                                    asked.getFirst().place()),
                    "set " + Settings.libraryKey(load.provider().name())
                            + " to the new file, and restart the JVM; or add it to backplane.isolate, and swap again");
        }
    }
}
