package org.backplane.engine.probe;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.ProbeClassPath;
import org.backplane.engine.generation.LoadStep;
import org.backplane.engine.monitor.Trace;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.platform.ProcessExit;
import org.backplane.runtime.Deadline;

/** Tries a library in a child process, and turns the way that process ends into findings. */
public final class Probe {
    private static final String CLASS_PATH = "classes.jar";
    private static final Duration POLL = Duration.ofMillis(20);
    /** The JVM's own start does not count against the library's time. */
    private static final Duration JVM_START = Duration.ofMinutes(1);

    /** How long a probe keeps others waiting for its processor. One that takes longer is probably not computing. */
    private static final Duration TURN = Duration.ofSeconds(2);

    private static final int LAST_LINES = 5;
    private static final int LAST_CHARACTERS = 600;

    private final OperatingSystem system;
    private final ProbeClassPath classPath;
    private final CacheFolder cache;
    private final Supplier<Duration> timeout;
    /** For each thread that runs a probe, when it has cleaned up. */
    private final Map<Thread, CompletableFuture<Boolean>> running = new ConcurrentHashMap<>();

    private volatile boolean stopped;

    /** So that a folder of kernels does not start a JVM for each at once. */
    private final Semaphore turns =
            new Semaphore(Math.max(2, Runtime.getRuntime().availableProcessors()) * 2, true);

    private final ProbeBatches batches = new ProbeBatches(new ProbeBatches.Children() {
        @Override
        public Verdict runAlone(ProbeRequest request) throws InterruptedException {
            return Probe.this.runAlone(request, List.of());
        }

        @Override
        public List<Verdict> runTogether(List<ProbeRequest> requests) throws InterruptedException {
            return inScratchFolder(requests, List.of(), Probe.this::watchBatch);
        }
    });

    public Probe(OperatingSystem system, ProbeClassPath classPath, CacheFolder cache, Supplier<Duration> timeout) {
        this.system = system;
        this.classPath = classPath;
        this.cache = cache;
        this.timeout = timeout;
    }

    static Finding cannotUnload(String reason) {
        return new Finding(
                Finding.Code.CANNOT_UNLOAD,
                reason + ", so it is never unloaded",
                "nothing, unless it is swapped often; then restart the JVM from time to time");
    }

    /** Runs one probe on the classes of the core and these bundles. */
    public Verdict run(ProbeRequest request, List<BackendBundle> bundles) throws InterruptedException {
        LoadStep step = request.steps().getLast();
        Trace.Span span = Trace.probe(step.provider().isEmpty() ? "" : step.name(), request.library());
        Verdict verdict =
                ProbeBatches.canShare(request) && bundles.isEmpty() ? batches.run(request) : runAlone(request, bundles);
        span.end(Trace.outcome(verdict.findings(), "passed"));
        return verdict;
    }

    private Verdict runAlone(ProbeRequest request, List<BackendBundle> bundles) throws InterruptedException {
        return inScratchFolder(List.of(request), bundles, folder -> watch(folder, request.library()));
    }

    private interface Watcher<T> {
        T watch(Path folder) throws IOException, InterruptedException;
    }

    /** Writes what a child needs, and has it started and watched. */
    private <T> T inScratchFolder(List<ProbeRequest> requests, List<BackendBundle> bundles, Watcher<T> watcher)
            throws InterruptedException {
        turns.acquire();
        CompletableFuture<Boolean> cleanedUp = new CompletableFuture<>();
        var _ = cleanedUp
                .copy()
                .completeOnTimeout(true, TURN.toMillis(), TimeUnit.MILLISECONDS)
                .thenRun(turns::release);
        running.put(Thread.currentThread(), cleanedUp);
        try (CacheFolder.Scratch scratch = cache.scratch("probes")) {
            try {
                classPath.write(bundles, scratch.folder().resolve(CLASS_PATH));
                try (DataOutputStream out = new DataOutputStream(new FileOutputStream(
                        scratch.folder().resolve(ProbeChild.REQUEST).toFile()))) {
                    out.writeInt(requests.size());
                    for (ProbeRequest request : requests) {
                        request.write(out);
                    }
                }
                requireRunning();
                return watcher.watch(scratch.folder());
            } catch (IOException e) {
                throw new BackendUnavailableException(
                        Finding.Code.NOT_PERMITTED,
                        "cannot run a probe in " + scratch.folder() + ": " + e.getMessage(),
                        "give backplane.cache free space, and let this JVM start its own bin/java");
            }
        } finally {
            running.remove(Thread.currentThread());
            cleanedUp.complete(true);
        }
    }

    /** Ends the running probes, and waits until nothing is left of them. */
    public void stop() {
        stopped = true;
        Deadline deadline = Deadline.after(Duration.ofSeconds(10));
        running.values().forEach(deadline::await);
    }

    private Verdict watch(Path folder, Path library) throws IOException, InterruptedException {
        Path report = folder.resolve(ProbeChild.REPORT);
        ChildProcess child = new ChildProcess(system, folder, CLASS_PATH);
        boolean ended;
        try (child) {
            ended = awaitEnd(child, JVM_START, () -> Files.exists(report))
                    || awaitEnd(child, timeout.get(), () -> false);
        }
        Verdict verdict = Files.exists(report) ? read(report) : Verdict.at(Verdict.Stage.STARTING);
        if (verdict.stage() == Verdict.Stage.DONE) {
            return verdict;
        }
        String output = child.output();
        Optional<ProcessExit> exit =
                ended ? Optional.of(system.explainExit(child.exitStatus(), output)) : Optional.empty();
        return verdict.with(
                explain(exit, output, verdict.stage(), library),
                exit.filter(known -> !known.fromOutside()).isPresent());
    }

    /** Returns the verdicts that a shared child has passed. A library that is slow gets its full time alone. */
    private List<Verdict> watchBatch(Path folder) throws IOException, InterruptedException {
        List<Verdict> passed = new ArrayList<>();
        try (ChildProcess child = new ChildProcess(system, folder, CLASS_PATH)) {
            long start = System.nanoTime();
            awaitEnd(child, JVM_START, () -> Files.exists(folder.resolve(ProbeChild.REPORT)));
            // The JVM's start tells how slow this host is just now.
            Duration patience =
                    Collections.min(List.of(timeout.get(), TURN.plusNanos(2 * (System.nanoTime() - start))));
            while (true) {
                Path next = folder.resolve(ProbeChild.PASSED + passed.size());
                if (!Files.exists(next)) {
                    awaitEnd(child, patience, () -> Files.exists(next));
                }
                if (!Files.exists(next)) {
                    return passed;
                }
                passed.add(read(next));
            }
        }
    }

    private static Verdict read(Path report) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(report.toFile())))) {
            return Verdict.read(in);
        }
    }

    private void requireRunning() {
        if (stopped) {
            throw new BackendRetiredException("the resolver is stopping");
        }
    }

    private boolean awaitEnd(ChildProcess child, Duration limit, BooleanSupplier enough) throws InterruptedException {
        for (long start = System.nanoTime(); !child.waitFor(POLL); ) {
            requireRunning();
            if (enough.getAsBoolean() || System.nanoTime() - start > limit.toNanos()) {
                return false;
            }
        }
        return true;
    }

    private Finding explain(Optional<ProcessExit> exit, String output, Verdict.Stage stage, Path library)
            throws IOException {
        String said = lastWords(output);
        String how = exit.map(ProcessExit::description)
                .orElseGet(() -> "did not finish in " + timeout.get().toMillis() + " ms");
        if (stage == Verdict.Stage.STARTING || output.contains(ProbeChild.CANNOT_REPORT)) {
            throw new IOException("its JVM " + how + said);
        }
        String message = library + ": a test process " + how + " while it " + stage.activity + said;
        if (stage == Verdict.Stage.UNLOADING) {
            return cannotUnload(message);
        }
        return exit.isPresent()
                ? new Finding(
                        Finding.Code.CRASHES,
                        message,
                        "correct what its output names, or install another release; then run backend:reload")
                : new Finding(
                        Finding.Code.HANGS,
                        message,
                        "check what it waits for, such as a driver or a server, or raise backplane.probe.timeout");
    }

    private static String lastWords(String output) {
        int jvmReport = output.indexOf("#\n# A fatal error");
        List<String> lines = output.substring(0, jvmReport < 0 ? output.length() : jvmReport)
                .lines()
                .map(line -> line.replaceAll("\\p{Cntrl}", " ").strip())
                .filter(line -> !line.isEmpty())
                .toList();
        String text = String.join(" | ", lines.subList(Math.max(0, lines.size() - LAST_LINES), lines.size()));
        return text.isEmpty()
                ? ""
                : "; its last output was: " + text.substring(Math.max(0, text.length() - LAST_CHARACTERS));
    }
}
