package org.backplane.resolver;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.resolver.elf.Inspection;
import org.backplane.resolver.elf.Inspector;
import org.backplane.resolver.elf.LoadedFile;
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

    /** {@code core} is the bundles of the resolver and the loader, whose classes the probe runs on. */
    Vetting(NativeLoader loader, List<Bundle> core, CacheFolder cache, Duration timeout) {
        this.loader = loader;
        this.core = core;
        this.probe = new Probe(cache, timeout);
        this.verdicts = new VerdictCache(cache);
    }

    void stop() {
        probe.stop();
    }

    /** Vets a file that belongs to no backend. */
    List<Finding> vetAlone(Path file, SystemLibraries system, boolean run) throws InterruptedException {
        Inspection inspection = inspect(file, system);
        if (!run || !Diagnosis.of(inspection.findings()).usable()) {
            return inspection.findings();
        }
        ProbeRequest.Step step = new ProbeRequest.Step("the library", "", librariesOf(inspection));
        return both(
                inspection.findings(),
                probe.run(new ProbeRequest(List.of(step), inspection.findings().isEmpty()), core)
                        .findings());
    }

    /** Vets a backend's main library. With {@code isCopy}, it and its siblings are a private copy. */
    Vetted vet(Load load, Path file, boolean isCopy, SystemLibraries system, Depth depth)
            throws IOException, InterruptedException {
        Library library = load.provider().declaration().library().orElseThrow();
        boolean unloadable = library.lifetime() == Library.Lifetime.UNLOADABLE;
        Inspection inspection = inspect(file, system);
        List<Finding> findings = inspection.findings().stream()
                .filter(finding -> unloadable || finding.code() != Finding.Code.CANNOT_UNLOAD)
                .toList();
        List<Path> libraries = librariesOf(inspection);
        if (depth == Depth.INSPECT || !Diagnosis.of(findings).usable()) {
            return new Vetted(libraries, findings, false);
        }
        List<Origin> chain = load.origins(libraries);
        ProbeRequest request =
                new ProbeRequest(chain.stream().map(Origin::step).toList(), unloadable && findings.isEmpty());
        String copy = isCopy ? String.valueOf(inspection.library().getParent()) : COPY;
        String key = key(chain, inspection, request.unload(), copy);
        Optional<Verdict> stored = library.usesDevice() || depth == Depth.PROBE
                ? Optional.empty()
                : verdicts.find(key)
                        .filter(verdict -> depth == Depth.RECALL
                                || Diagnosis.of(verdict.findings()).usable());
        Verdict verdict;
        if (stored.isPresent()) {
            verdict = rewrite(stored.get(), COPY, copy);
        } else {
            verdict = probe.run(
                    request,
                    Stream.concat(core.stream(), chain.stream().map(Origin::bundle))
                            .toList());
            verdicts.update(
                    key,
                    library.usesDevice() || !isLasting(verdict)
                            ? Optional.empty()
                            : Optional.of(rewrite(verdict, copy, COPY)));
        }
        return new Vetted(libraries, both(findings, verdict.findings()), verdict.checked());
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

    private Inspection inspect(Path file, SystemLibraries system) {
        return Inspector.inspect(file, Platform.require(), system, soname -> LoadedFile.under(soname, loader));
    }

    private static List<Path> librariesOf(Inspection inspection) {
        return both(inspection.preloads(), List.of(inspection.library()));
    }

    private static <T> List<T> both(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** Names all that a verdict depends on. A private copy is new each time, so it counts by its contents. */
    private static String key(List<Origin> chain, Inspection inspection, boolean unload, String copy)
            throws IOException {
        StringJoiner key =
                new StringJoiner("\n").add(System.getProperty("java.home")).add(System.getProperty("java.vm.version"));
        key.add(String.valueOf(unload)).add(System.getenv("LD_PRELOAD")).add(System.getenv("LD_LIBRARY_PATH"));
        for (Origin origin : chain) {
            CRC32 classes = new CRC32();
            BundleFiles.visit(
                    origin.bundle().adapt(BundleWiring.class), "*.class", (_, content) -> classes.update(content));
            key.add(origin.step().name()).add(origin.step().provider()).add(Long.toString(classes.getValue()));
        }
        chain.subList(0, chain.size() - 1)
                .forEach(need -> need.step().libraries().forEach(file -> key.add(VerdictCache.identity(file))));
        inspection.files().stream()
                .filter(file -> !isIn(file, copy))
                .forEach(file -> key.add(VerdictCache.identity(file)));
        if (!copy.equals(COPY)) {
            key.add(String.valueOf(inspection.library().getFileName()));
            for (String name : Places.matching(Path.of(copy), "*")) {
                try (CheckedInputStream in =
                        new CheckedInputStream(new FileInputStream(new File(copy, name)), new CRC32())) {
                    key.add(name + " " + in.transferTo(OutputStream.nullOutputStream()) + " "
                            + in.getChecksum().getValue());
                }
            }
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
