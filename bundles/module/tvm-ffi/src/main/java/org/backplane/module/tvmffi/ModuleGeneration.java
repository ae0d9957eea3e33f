package org.backplane.module.tvmffi;

import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus.State;
import org.backplane.module.FunctionInfo;
import org.backplane.module.ModulePart;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Handle;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/**
 * One load of a module. It is thread-safe.
 *
 * <p>Its root handle ends it. Counts on that are held by its name until it is superseded, by the gate until the calls
 * through that name have drained, and by each pinned handle and returned object.
 */
final class ModuleGeneration {
    /** How long a swap waits for running calls, so that its report usually shows the outcome. */
    private static final Duration COURTESY = Duration.ofSeconds(1);

    private final String source;
    private final Gate gate = new Gate();
    private final Home home;
    private final ImportTree tree;
    private final AtomicBoolean superseded = new AtomicBoolean();
    private final CountDownLatch drained = new CountDownLatch(1);
    private final CompletableFuture<State> ended = new CompletableFuture<>();
    private volatile @Nullable KernelLibrary library;
    private volatile boolean ending;
    private List<ModulePart> parts = List.of();
    private List<FunctionInfo> functions = List.of();

    private ModuleGeneration(Engine engine, String subject, String source) {
        engine.home.root().enter(); // From before a probe, since the backend may stop during one.
        this.source = source;
        // The last count can be dropped anywhere, even in a callback with the library's own frames below it.
        Handle<AutoCloseable> root = Handle.root(subject, gate, () -> {
            ending = true;
            DaemonThreads.start("unload " + subject, this::release);
        });
        this.home = new Home(engine, root, false);
        this.tree = new ImportTree(home, source);
        root.enter(); // For the gate.
    }

    /** Takes the copy over, also if this fails. {@code subject} is what messages call the module. */
    static ModuleGeneration of(Engine engine, String subject, String source, LibraryCopy copy) {
        ModuleGeneration generation;
        KernelLibrary library;
        try {
            generation = new ModuleGeneration(engine, subject, source);
            library = generation.open(copy);
        } catch (RuntimeException | Error e) {
            copy.close();
            throw e;
        }
        return generation.fill(() -> {
            if (!library.staysLoaded()) {
                library.code().values().stream().findAny().ifPresent(code -> engine.makers.add(code, generation.home));
            }
            generation.tree.load(library);
        });
    }

    static ModuleGeneration of(Engine engine, byte[] libraryBin) {
        ModuleGeneration generation = new ModuleGeneration(engine, "a parsed module", "the given bytes");
        return generation.fill(() -> generation.tree.load(MemorySegment.ofArray(libraryBin)));
    }

    private KernelLibrary open(LibraryCopy copy) {
        try {
            KernelLibrary opened = new KernelLibrary(home.engine(), copy, source);
            library = opened;
            return opened;
        } catch (RuntimeException | Error e) {
            supersede();
            throw e;
        }
    }

    private ModuleGeneration fill(Runnable load) {
        try {
            load.run();
            parts = tree.describe();
            functions = parts.getFirst().functions().stream()
                    .map(name -> tree.find(name, false).orElseThrow().info())
                    .toList();
            return this;
        } catch (RuntimeException | Error e) {
            supersede();
            awaitUnlessHeld();
            if (e instanceof BackplaneException && !(e instanceof BackendUnavailableException)) {
                throw new BackendUnavailableException(
                        Finding.Code.CHECK_FAILED,
                        "cannot load " + source + ": " + e.getMessage(),
                        "correct that, and build the module again");
            }
            throw e;
        }
    }

    String source() {
        return source;
    }

    Gate gate() {
        return gate;
    }

    Home home() {
        return home;
    }

    /** Use it only while this generation is held. */
    ImportTree tree() {
        return tree;
    }

    List<ModulePart> parts() {
        return parts;
    }

    List<FunctionInfo> functions() {
        return functions;
    }

    List<Finding> warnings() {
        KernelLibrary loaded = library;
        return loaded == null ? List.of() : loaded.warnings();
    }

    State state() {
        return ended.getNow(superseded.get() ? State.DRAINING : State.SERVING);
    }

    CompletableFuture<State> ended() {
        return ended;
    }

    /** Lets it end once its calls have returned and its objects are closed. Every route must have left it. */
    void supersede() {
        if (superseded.getAndSet(true)) {
            return;
        }
        gate.close();
        home.root().abandon();
        DaemonThreads.start("drain " + source, () -> {
            try {
                gate.awaitIdle(ChronoUnit.FOREVER.getDuration());
                home.engine().loans.sweep();
                home.root().exit();
                drained.countDown();
            } catch (InterruptedException e) {
                Log.get().log(Level.WARNING, source + " stays loaded, since calls may still be running in it", e);
            }
        });
    }

    /** Waits briefly for its calls, and for its end if nothing else holds it. */
    void awaitUnlessHeld() {
        try {
            if (!gate.holdsCurrentThread() && drained.await(COURTESY.toMillis(), TimeUnit.MILLISECONDS) && ending) {
                ended.copy()
                        .completeOnTimeout(State.DRAINING, COURTESY.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the calls through its name, and then closes its objects. */
    void retire(String reason) throws InterruptedException {
        supersede();
        drained.await();
        home.root().retire(reason);
    }

    private void release() {
        KernelLibrary loaded = library;
        try {
            home.engine().makers.remove(home);
            // Code that stays may still use what it has looked up.
            if (loaded == null || !loaded.staysLoaded()) {
                tree.close();
            }
            if (loaded != null) {
                loaded.close();
            }
        } catch (RuntimeException e) {
            Log.get().log(Level.WARNING, "unloading " + source + " failed", e);
        } finally {
            boolean mapped = loaded != null && loaded.isMapped();
            if (mapped) {
                home.engine().keepPointers();
            }
            home.engine().home.root().exit();
            ended.complete(mapped ? State.RESIDENT : State.UNLOADED);
        }
    }
}
