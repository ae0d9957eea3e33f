package org.backplane.resolver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.resolver.elf.Inspection;
import org.backplane.resolver.elf.Inspector;
import org.backplane.resolver.elf.LoadedFile;
import org.backplane.resolver.elf.Original;
import org.backplane.resolver.elf.SystemLibraries;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLoader;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.BundleWiring;

/** Decides whether a file may enter the JVM: inspects it, then probes it or recalls an earlier probe. */
final class Vetting {
    /** These follow from the files alone, so they hold until one changes or an operator asks again. */
    private static final Set<Finding.Code> LASTING = Set.of(
            Finding.Code.CANNOT_UNLOAD,
            Finding.Code.CRASHES,
            Finding.Code.TAKES_SIGNALS,
            Finding.Code.UNDEFINED_SYMBOL,
            Finding.Code.MISSING_SYMBOL,
            Finding.Code.VERSION_MISMATCH,
            Finding.Code.STUB_LIBRARY);

    private static final Pattern KILLED = Pattern.compile("ended by SIG(KILL|TERM|INT|HUP)");
    /** Stands for a private copy's folder in a stored verdict, since the next copy has another. */
    private static final String COPY = "\0";

    enum Depth {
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
     * @param checked whether the backend's check has passed on these very files
     */
    record Vetted(List<Path> libraries, List<Finding> findings, boolean checked) {}

    private final NativeLoader loader;
    private final List<Bundle> core;
    private final Probe probe;
    private final VerdictCache verdicts;
    private final Signposts signposts;
    private final CacheFolder cache;
    private final Settings settings;

    /** {@code core} is the bundles of the resolver and the loader, whose classes the probe runs on. */
    Vetting(NativeLoader loader, List<Bundle> core, CacheFolder cache, Settings settings) {
        this.cache = cache;
        this.settings = settings;
        this.loader = loader;
        this.core = core;
        this.probe = new Probe(cache, settings::loadTimeout);
        this.verdicts = new VerdictCache(cache);
        this.signposts = new Signposts(cache);
    }

    void stop() {
        probe.stop();
    }

    /** Vets a file that belongs to no backend. */
    List<Finding> vetAlone(Path file, boolean run) throws InterruptedException {
        Inspection inspection = inspect(file);
        if (!run || !Diagnosis.of(inspection.findings()).usable()) {
            return inspection.findings();
        }
        ProbeRequest.Step step = ProbeRequest.Step.bare(librariesOf(inspection), false);
        return both(
                inspection.findings(),
                probe.run(new ProbeRequest(List.of(step), inspection.findings().isEmpty()), core)
                        .findings());
    }

    /** Vets a private copy that belongs to no backend, on top of libraries that the JVM has. */
    List<Finding> vetCopy(Inspection inspection, PrivateCopy copy, List<Path> global, List<Path> local)
            throws IOException, InterruptedException {
        if (!Diagnosis.of(inspection.findings()).usable()) {
            return inspection.findings();
        }
        List<ProbeRequest.Step> steps = new ArrayList<>();
        for (Path file : both(global, local)) {
            steps.add(ProbeRequest.Step.bare(librariesOf(inspect(file)), global.contains(file)));
        }
        steps.add(ProbeRequest.Step.bare(librariesOf(inspection), false));
        ProbeRequest request = new ProbeRequest(steps, inspection.findings().isEmpty());
        Verdict verdict = verdict(request, List.of(), inspection, Optional.of(copy), Depth.RETRY, true);
        return both(inspection.findings(), verdict.findings());
    }

    /** Vets a backend's main library, which is the copy's file if there is a copy. */
    Vetted vet(Load load, Path file, Optional<PrivateCopy> copy, Depth depth) throws IOException, InterruptedException {
        Library library = load.provider().declaration().library().orElseThrow();
        boolean unloadable = library.lifetime() == Library.Lifetime.UNLOADABLE;
        UnaryOperator<List<Finding>> named =
                all -> copy.map(made -> made.translate(all)).orElse(all);
        Inspection inspection = inspect(file);
        List<Finding> findings = inspection.findings().stream()
                .filter(finding -> unloadable || finding.code() != Finding.Code.CANNOT_UNLOAD)
                .toList();
        if (depth == Depth.INSPECT || !Diagnosis.of(findings).usable()) {
            return new Vetted(List.of(), named.apply(findings), false);
        }
        List<Path> libraries = librariesOf(inspection);
        List<Origin> chain = load.origins(libraries);
        ProbeRequest request =
                new ProbeRequest(chain.stream().map(Origin::step).toList(), unloadable && findings.isEmpty());
        List<Bundle> bundles = chain.stream().map(Origin::bundle).toList();
        Verdict verdict = verdict(request, bundles, inspection, copy, depth, !library.usesDevice());
        return new Vetted(libraries, named.apply(both(findings, verdict.findings())), verdict.checked());
    }

    private Verdict verdict(
            ProbeRequest request,
            List<Bundle> bundles,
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
        Verdict verdict = probe.run(request, both(core, bundles));
        verdicts.update(
                key, storable && isLasting(verdict) ? Optional.of(rewrite(verdict, folder, COPY)) : Optional.empty());
        return verdict;
    }

    /**
     * A probe that was killed from outside, as for lack of memory, says nothing about the file. One that died in the
     * check may have died of a file that it opened there, and has not told which.
     */
    private static boolean isLasting(Verdict verdict) {
        return verdict.stage() != Verdict.Stage.CHECKING
                && verdict.findings().stream()
                        .allMatch(finding -> LASTING.contains(finding.code())
                                && !KILLED.matcher(finding.message()).find());
    }

    SystemLibraries systemLibraries() {
        return new SystemLibraries(
                settings.environment().apply("LD_LIBRARY_PATH"), Path.of("/etc/ld.so.cache"), Platform.require());
    }

    Inspection inspect(Path file) {
        return Inspector.inspect(
                file, Platform.require(), systemLibraries(), soname -> LoadedFile.under(soname, loader));
    }

    /** Returns what to open, in order. */
    List<Path> librariesOf(Inspection inspection) {
        List<Path> libraries = new ArrayList<>();
        for (Inspection.Preload preload : inspection.preloads()) {
            libraries.add(preload.file());
            preload.otherNames().forEach(name -> libraries.add(signposts.to(preload.file(), name)));
        }
        libraries.add(inspection.library());
        return List.copyOf(libraries);
    }

    private static <T> List<T> both(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** Names all that a verdict depends on. A private copy is new each time, so it counts by its contents. */
    private String key(ProbeRequest request, List<Bundle> bundles, Inspection inspection, boolean isCopy)
            throws IOException {
        StringJoiner key =
                new StringJoiner("\n").add(System.getProperty("java.home")).add(System.getProperty("java.vm.version"));
        key.add(String.valueOf(request.unload()))
                .add(System.getenv("LD_PRELOAD"))
                .add(System.getenv("LD_LIBRARY_PATH"));
        for (Bundle bundle : bundles) {
            CRC32 classes = new CRC32();
            BundleFiles.visit(bundle.adapt(BundleWiring.class), "*.class", (_, content) -> classes.update(content));
            key.add(Long.toString(classes.getValue()));
        }
        Set<Path> files = new LinkedHashSet<>();
        for (ProbeRequest.Step step : request.steps()) {
            key.add(step.name()).add(step.provider()).add(String.valueOf(step.global()));
            step.environment()
                    .forEach((name, value) -> key.add(name + "=" + requireNonNullElse(System.getenv(name), value)));
            files.addAll(step.libraries());
        }
        files.removeIf(Signposts::isOne); // They follow from the other files.
        files.addAll(inspection.files());
        if (isCopy) {
            Path folder = requireNonNull(inspection.library().getParent());
            try (Stream<Path> siblings = Files.list(folder)) {
                siblings.filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
                        .sorted()
                        .forEach(files::add);
            }
        }
        String copies = cache.folder(PrivateCopy.FOLDER).toString();
        for (Path file : files) {
            key.add(
                    isIn(file, copies)
                            ? file.getFileName() + " " + Original.checksumOf(file)
                            : VerdictCache.identity(file));
        }
        return key.toString();
    }

    private static boolean isIn(Path file, String folder) {
        return file.toString().startsWith(folder + "/");
    }

    private static Verdict rewrite(Verdict verdict, String from, String to) {
        return new Verdict(
                verdict.stage(),
                verdict.checked(),
                verdict.findings().stream()
                        .map(each -> new Finding(each.code(), each.message().replace(from, to), each.fix()))
                        .toList(),
                verdict.files().stream().filter(file -> !isIn(file, from)).toList());
    }
}
