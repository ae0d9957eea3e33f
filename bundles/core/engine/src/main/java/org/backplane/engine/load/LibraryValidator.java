package org.backplane.engine.load;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.generation.GenerationOrigin;
import org.backplane.engine.generation.LoadStep;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.probe.Probe;
import org.backplane.engine.probe.ProbeRequest;
import org.backplane.engine.probe.Verdict;
import org.backplane.engine.probe.VerdictCache;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.Log;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLoader;

/** Decides whether a file may enter the JVM: inspects it, then probes it or recalls an earlier probe. */
final class LibraryValidator {
    /** These follow from the files alone, so they hold until one changes or an operator asks again. */
    private static final Set<Finding.Code> LASTING = Set.of(
            Finding.Code.CANNOT_UNLOAD,
            Finding.Code.CRASHES,
            Finding.Code.TAKES_SIGNALS,
            Finding.Code.UNDEFINED_SYMBOL,
            Finding.Code.MISSING_SYMBOL,
            Finding.Code.VERSION_MISMATCH,
            Finding.Code.STUB_LIBRARY);

    /** Stands for a private copy's folder in a stored verdict, since the next copy has another. */
    private static final String COPY = "\0";

    enum Depth {
        /** A worker does it all, on what that process has loaded. */
        NONE,
        INSPECT,
        /** Any stored verdict will do. */
        RECALL,
        /** A stored failure is tried again. */
        RETRY,
        PROBE
    }

    /**
     * The outcome.
     *
     * @param libraries what to open, in order; the main library is last
     * @param checkedWith the settings with which the backend's check has passed on these very files, if it has
     * @param prepare what this JVM needs before it opens them
     * @param explain completes the findings of a failure to open them
     */
    record Validated(
            List<Path> libraries,
            List<Finding> findings,
            Optional<Settings> checkedWith,
            Runnable prepare,
            UnaryOperator<List<Finding>> explain) {
        static Validated unchecked(List<Path> libraries, List<Finding> findings) {
            return new Validated(libraries, findings, Optional.empty(), () -> {}, UnaryOperator.identity());
        }
    }

    private final OperatingSystem system;
    private final NativeLoader loader;

    private final Optional<Probe> probe;
    private final VerdictCache verdicts;

    private final CacheFolder cache;
    private final Settings settings;
    private final Set<Finding> reported = ConcurrentHashMap.newKeySet();

    /** A worker has no probe, since a library does as little harm there. */
    LibraryValidator(
            OperatingSystem system, NativeLoader loader, Optional<Probe> probe, CacheFolder cache, Settings settings) {
        this.system = system;
        this.loader = loader;
        this.probe = probe;
        this.cache = cache;
        this.settings = settings;
        this.verdicts = new VerdictCache(cache, system);
    }

    /** Prepares for a file that a backend opens beside its main library, and returns why it could not be unloaded. */
    List<Finding> admit(Path file, Library library) {
        Inspection inspection = inspect(file);
        inspection.prepareProcess(text -> text);
        Inspection.Audit audit = inspection.audit(Set.of(), library.harmlessImports());
        reportSignals(audit.mayTakeSignals().stream().toList());
        return library.lifetime() == Library.Lifetime.UNLOADABLE
                ? audit.cannotUnload().stream().toList()
                : List.of();
    }

    /** Validates a file that belongs to no backend. */
    List<Finding> validateAlone(Path file, boolean run) throws InterruptedException {
        Inspection inspection = inspect(file);
        List<Finding> findings = withAudit(inspection, inspection.audit(Set.of(), Set.of()));
        if (!run || !Diagnosis.of(findings).usable()) {
            return findings;
        }
        LoadStep step = LoadStep.bare(inspection.loadOrder(), false);
        Verdict verdict =
                probe.orElseThrow().run(new ProbeRequest(List.of(step), findings.isEmpty(), Map.of()), List.of());
        return combined(inspection, findings, verdict);
    }

    /** Returns the inspection's findings with the audit's warnings. One reason to keep a library is enough. */
    private static List<Finding> withAudit(Inspection inspection, Inspection.Audit audit) {
        if (!Diagnosis.of(inspection.findings()).usable()) {
            return inspection.findings();
        }
        List<Finding> kept =
                inspection.findings().isEmpty() ? audit.cannotUnload().stream().toList() : inspection.findings();
        return both(kept, audit.mayTakeSignals().stream().toList());
    }

    /** Warnings are of no interest where the probe has refused the library. */
    private static List<Finding> combined(Inspection inspection, List<Finding> warnings, Verdict verdict) {
        return Diagnosis.of(verdict.findings()).usable()
                ? both(warnings, verdict.findings())
                : inspection.explain(verdict.findings());
    }

    /** Logs a warning about signals, once for each library. */
    void reportSignals(List<Finding> findings) {
        findings.stream()
                .filter(each -> each.code() == Finding.Code.MAY_TAKE_SIGNALS && reported.add(each))
                .forEach(each -> Log.warn(each.toString()));
    }

    /** Validates a private copy that belongs to no backend, on top of libraries that the JVM has. */
    List<Finding> validateCopy(Inspection inspection, PrivateCopy copy, List<Path> global, List<Path> local)
            throws IOException, InterruptedException {
        if (probe.isEmpty() || !Diagnosis.of(inspection.findings()).usable()) {
            return inspection.findings();
        }
        List<LoadStep> steps = new ArrayList<>();
        Set<Path> trusted = new HashSet<>();
        for (Path file : both(global, local)) {
            Inspection runtime = inspect(file);
            trusted.addAll(runtime.reachableFiles());
            steps.add(LoadStep.bare(runtime.loadOrder(), global.contains(file)));
        }
        steps.add(LoadStep.bare(inspection.loadOrder(), false));
        List<Finding> findings = withAudit(inspection, inspection.audit(trusted, Set.of()));
        ProbeRequest request = new ProbeRequest(steps, findings.isEmpty(), Map.of());
        return combined(
                inspection, findings, verdict(request, List.of(), inspection, Optional.of(copy), Depth.RETRY, true));
    }

    /** Validates a backend's main library, which is the copy's file if there is a copy. */
    Validated validate(LoadRequest load, Path file, Optional<PrivateCopy> copy, Depth depth)
            throws IOException, InterruptedException {
        if (depth == Depth.NONE) {
            return Validated.unchecked(List.of(file), List.of());
        }
        Library library = load.provider().declaration().library().orElseThrow();
        boolean unloadable = library.lifetime() == Library.Lifetime.UNLOADABLE;
        UnaryOperator<List<Finding>> named =
                all -> copy.map(made -> made.translate(all)).orElse(all);
        Inspection inspection = inspect(file);
        Inspection.Audit audit = inspection.audit(Set.of(), library.harmlessImports());
        List<Finding> findings = (unloadable ? withAudit(inspection, audit) : inspection.findings())
                .stream()
                        .filter(finding -> unloadable || finding.code() != Finding.Code.CANNOT_UNLOAD)
                        .toList();
        if (depth == Depth.INSPECT || !Diagnosis.of(findings).usable()) {
            return Validated.unchecked(List.of(), named.apply(findings));
        }
        List<Path> libraries = inspection.loadOrder();
        List<GenerationOrigin> chain = load.origins(libraries);
        List<LoadStep> steps = chain.stream().map(GenerationOrigin::step).toList();
        ProbeRequest request = new ProbeRequest(
                steps,
                unloadable && findings.isEmpty(),
                settings.forProbe(steps.stream().map(LoadStep::name).toList()));
        List<BackendBundle> bundles =
                chain.stream().map(GenerationOrigin::bundle).toList();
        Verdict verdict = verdict(request, bundles, inspection, copy, depth, !library.usesDevice());
        Runnable prepare = () -> {
            reportSignals(named.apply(audit.mayTakeSignals().stream().toList()));
            inspection.prepareProcess(text -> copy.map(made -> made.named(text)).orElse(text));
            // What the backend's check has opened, it will open here too.
            verdict.files().stream()
                    .filter(opened -> !inspection.reachableFiles().contains(opened))
                    .forEach(opened -> inspect(opened).prepareProcess(text -> text));
        };
        return new Validated(
                libraries,
                named.apply(combined(inspection, findings, verdict)),
                Optional.of(request.settings())
                        .filter(_ -> verdict.checked())
                        .map(given -> new Settings(given::get, settings.environment())),
                prepare,
                failures -> named.apply(inspection.explain(failures)));
    }

    private Verdict verdict(
            ProbeRequest request,
            List<BackendBundle> bundles,
            Inspection inspection,
            Optional<PrivateCopy> copy,
            Depth depth,
            boolean storable)
            throws IOException, InterruptedException {
        String folder = copy.map(made -> made.scratch().folder().toString()).orElse(COPY);
        String key = key(request, bundles, inspection, copy.isPresent());
        Optional<Verdict> stored = !storable || depth == Depth.PROBE
                ? Optional.empty()
                : verdicts.find(key)
                        .filter(verdict -> depth == Depth.RECALL
                                || Diagnosis.of(verdict.findings()).usable());
        if (stored.isPresent()) {
            return rewrite(stored.get(), COPY, folder);
        }
        Verdict verdict = probe.orElseThrow().run(request, bundles);
        verdicts.update(
                key,
                storable && verdict.conclusive() && isLasting(verdict)
                        ? Optional.of(rewrite(verdict, folder, COPY))
                        : Optional.empty());
        return verdict;
    }

    /**
     * A probe that died in the check may have died of a file that it opened there, and has not told which.
     */
    private static boolean isLasting(Verdict verdict) {
        return verdict.stage() != Verdict.Stage.CHECKING
                && verdict.findings().stream().allMatch(finding -> LASTING.contains(finding.code()));
    }

    Inspection inspect(Path file) {
        return system.inspect(file, loader, cache);
    }

    private static <T> List<T> both(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** Names all that a verdict depends on. A private copy is new each time, so it counts by its contents. */
    private String key(ProbeRequest request, List<BackendBundle> bundles, Inspection inspection, boolean isCopy)
            throws IOException {
        StringJoiner key =
                new StringJoiner("\n").add(System.getProperty("java.home")).add(System.getProperty("java.vm.version"));
        key.add(String.valueOf(request.unload()));
        system.linkerVariables().forEach(name -> key.add(System.getenv(name)));
        for (BackendBundle bundle : bundles) {
            key.add(Long.toString(bundle.classChecksum()));
        }
        request.settings().forEach((name, value) -> key.add(name + "=" + value));
        Set<Path> files = new LinkedHashSet<>();
        for (LoadStep step : request.steps()) {
            key.add(step.name()).add(step.provider()).add(String.valueOf(step.global()));
            step.environment()
                    .forEach((name, value) -> key.add(name + "=" + requireNonNullElse(System.getenv(name), value)));
            files.addAll(step.libraries());
        }
        files.removeIf(system::isLoadingAid);
        files.addAll(inspection.files());
        if (isCopy) {
            Path folder = requireNonNull(inspection.library().getParent());
            try (Stream<Path> siblings = Files.list(folder)) {
                siblings.filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
                        .sorted()
                        .forEach(files::add);
            }
        }
        String copies = cache.folder(CacheFolder.COPIES).toString();
        for (Path file : files) {
            key.add(
                    isIn(file, copies)
                            ? file.getFileName() + " " + CopyOrigin.checksumOf(file)
                            : verdicts.identity(file));
        }
        return key.toString();
    }

    private static boolean isIn(Path file, String folder) {
        return file.toString().startsWith(folder + File.separator);
    }

    private static Verdict rewrite(Verdict verdict, String from, String to) {
        return new Verdict(
                verdict.stage(),
                verdict.checked(),
                verdict.findings().stream()
                        .map(each -> new Finding(each.code(), each.message().replace(from, to), each.fix()))
                        .toList(),
                verdict.files().stream().filter(file -> !isIn(file, from)).toList(),
                verdict.conclusive());
    }
}
