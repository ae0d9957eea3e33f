package org.backplane.engine.generation;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.runtime.Gate;
import org.backplane.runtime.GenerationLifecycle;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Log;
import org.backplane.runtime.UpcallStub;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.jspecify.annotations.Nullable;

/** All that one generation has acquired, and the order in which it is given back. */
public final class GenerationResources {
    private final String backend;
    private final OperatingSystem system;
    private final GenerationLifecycle lifecycle;
    private final Deque<AutoCloseable> closeActions = new ConcurrentLinkedDeque<>();
    private final Set<UpcallStub<?>> upcalls = ConcurrentHashMap.newKeySet();
    private final Deque<GenerationThreads> threads = new ConcurrentLinkedDeque<>();
    private final Deque<NativeLibrary> libraries = new ConcurrentLinkedDeque<>();
    private final Deque<AutoCloseable> afterUnload = new ConcurrentLinkedDeque<>();

    private volatile @Nullable NativeLibrary main;

    private volatile @Nullable GenerationWorker worker;
    private volatile boolean unloadable;

    public GenerationResources(String backend, OperatingSystem system, Supplier<Duration> drainLimit) {
        this.system = system;
        this.backend = backend;
        this.lifecycle = new GenerationLifecycle(backend, drainLimit, this::release);
    }

    public GenerationLifecycle lifecycle() {
        return lifecycle;
    }

    /** Ends a generation that has never served, with the live objects that its provider made. */
    public void discard(String reason) {
        lifecycle.closeGate();
        root().retire(reason);
    }

    Handle<AutoCloseable> root() {
        return lifecycle.root();
    }

    Set<UpcallStub<?>> upcalls() {
        return upcalls;
    }

    public Optional<NativeLibrary> main() {
        return Optional.ofNullable(main);
    }

    Gate gate() {
        return lifecycle.gate();
    }

    /** Notes the worker that has the generation's libraries. */
    public void runIn(GenerationWorker host) {
        worker = host;
    }

    Optional<GenerationWorker> worker() {
        return Optional.ofNullable(worker);
    }

    /** Without this, its libraries stay mapped. */
    public void allowUnloading() {
        unloadable = true;
    }

    /** Prepares the process, and opens a step's libraries in order. The last is the main one. */
    public void open(NativeLoader loader, LoadStep step) {
        setVariables(step);
        NativeLibrary last = null;
        for (Path file : step.libraries()) {
            last = add(loader.open(file));
        }
        main = last;
        if (last != null && step.global()) {
            last.makeGlobal();
        }
    }

    private void setVariables(LoadStep step) {
        if (!step.environment().isEmpty()) {
            system.setDefaultVariables(step.environment());
        }
    }

    NativeLibrary add(NativeLibrary library) {
        libraries.push(library);
        library.outliveLoader(); // Only this class knows when its calls have ended.
        return library;
    }

    /** Takes a library that the process had already, perhaps from other code that did not prepare it. */
    public void attach(NativeLibrary library, LoadStep step) {
        main = add(library);
        setVariables(step);
        if (step.global()) {
            library.makeGlobal();
        }
    }

    public GenerationThreads newThreads(int limit, long stackBytes) {
        GenerationThreads workers = new GenerationThreads(backend, system, gate(), limit, stackBytes);
        threads.push(workers);
        return workers;
    }

    void beforeUnload(AutoCloseable action) {
        closeActions.push(action);
    }

    public void afterUnload(AutoCloseable action) {
        afterUnload.push(action);
    }

    private BooleanSupplier release() {
        boolean clean = closeAll(closeActions);
        upcalls.forEach(UpcallStub::close);
        clean &= closeAll(threads);
        // After a failure, the backend's own threads or callbacks may still be running.
        boolean kept = !clean || !unloadable;
        if (kept) {
            libraries.forEach(library -> attempt(library::keepMapped));
        }
        List<NativeLibrary> closed = List.copyOf(libraries);
        closeAll(libraries);
        boolean noneMapped = !upcalls.isEmpty() && closed.stream().noneMatch(NativeLibrary::isMapped);
        if (noneMapped) {
            upcalls.forEach(stub -> attempt(stub::unsafeFree));
        }
        boolean mapped = !noneMapped && main().filter(NativeLibrary::isMapped).isPresent();
        closeAll(afterUnload);
        // A library that is kept for good spares each later status a reading of the memory map.
        NativeLibrary library = main;
        return !mapped || library == null ? () -> false : kept ? () -> true : library::isMapped;
    }

    private boolean closeAll(Deque<? extends AutoCloseable> newestFirst) {
        boolean clean = true;
        for (AutoCloseable each = newestFirst.poll(); each != null; each = newestFirst.poll()) {
            clean &= attempt(each);
        }
        return clean;
    }

    private boolean attempt(AutoCloseable step) {
        try {
            step.close();
            return true;
        } catch (Throwable e) {
            Log.get().log(Level.WARNING, "a step in unloading " + backend + " failed", e);
            return false;
        }
    }
}
