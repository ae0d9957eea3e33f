package org.backplane.engine.isolation;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.ProbeClassPath;
import org.backplane.engine.generation.GenerationWorker;
import org.backplane.engine.monitor.Trace;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.GenerationLifecycle;
import org.backplane.runtime.Log;
import org.backplane.worker.Installation;
import org.backplane.worker.Program;
import org.backplane.worker.Worker;
import org.backplane.worker.WorkerEnvironment;

/** A worker with its folder in the cache, which reports its processes to the generations in it. It is thread-safe. */
final class EngineWorker implements GenerationWorker, WorkerEnvironment, AutoCloseable {
    private final String name;
    private final Settings settings;
    private final ProbeClassPath classes;
    private final Consumer<EngineWorker> onClose;
    private final Worker worker;
    private final CacheFolder.Scratch scratch;
    private final AtomicInteger jars = new AtomicInteger();
    private final Set<String> programs = ConcurrentHashMap.newKeySet();
    private final Map<GenerationLifecycle, String> generations = new ConcurrentHashMap<>();

    EngineWorker(
            String name, Settings settings, CacheFolder cache, ProbeClassPath classes, Consumer<EngineWorker> onClose) {
        this.name = name;
        this.settings = settings;
        this.classes = classes;
        this.onClose = onClose;
        this.worker = new Worker(name, this);
        this.scratch = cache.scratch("workers");
    }

    /** Writes a jar with the classes of the core and some bundles. */
    Path classPathOf(List<BackendBundle> bundles) {
        Path jar = scratch.folder().resolve("classes-" + jars.incrementAndGet() + ".jar");
        try {
            classes.write(bundles, jar);
            return jar;
        } catch (IOException e) {
            throw CacheFolder.unusable(scratch.folder(), e);
        }
    }

    /** Starts a program, whose generation hears of each process until it has ended. */
    Installation install(Program program, GenerationLifecycle generation) {
        programs.add(program.name());
        Installation installation = worker.install(program);
        generations.put(generation, program.name());
        var _ = generation.ended().thenRun(() -> generations.remove(generation));
        generation.runsIn(worker.pid());
        return installation;
    }

    @Override
    public List<Finding> findings() {
        return worker.findings();
    }

    /** Returns the backends or the module that serve from it. */
    List<String> serving() {
        return generations.entrySet().stream()
                .filter(each -> each.getKey().state() == GenerationStatus.State.SERVING)
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Returns the backend or the module that it was started for. */
    String name() {
        return name;
    }

    /** Returns whether a backend was loaded in it, which can be done only once. */
    boolean hasHad(String backend) {
        return programs.contains(backend);
    }

    @Override
    public Path folder() {
        return scratch.folder();
    }

    @Override
    public Duration callDeadline() {
        return settings.workerDeadline();
    }

    @Override
    public Duration loadTimeout() {
        return settings.loadTimeout();
    }

    @Override
    public void started(long pid) {
        Log.info("the worker of " + name + " has started as process " + pid);
        Trace.worker(name, pid, "started");
        generations.keySet().forEach(generation -> generation.runsIn(Optional.of(pid)));
    }

    @Override
    public void ended(long pid, String how) {
        Trace.worker(name, pid, how);
        generations.keySet().forEach(generation -> generation.runsIn(Optional.empty()));
    }

    @Override
    public void close() {
        worker.close();
        scratch.close();
        onClose.accept(this);
    }
}
