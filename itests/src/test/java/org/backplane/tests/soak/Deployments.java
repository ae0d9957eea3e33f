package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.testkit.BundleBuilder;
import org.backplane.tests.support.Publisher;
import org.osgi.framework.Bundle;

/** The operator of the deploy folder, which holds a model, a kernel for a worker, and a kernel bundle. */
final class Deployments {
    static final String MODEL = "model";
    static final String ISOLATED = "isolated";
    static final String PUBLISHED = "published";
    static final List<String> MODULES = List.of(MODEL, ISOLATED, PUBLISHED);

    /** The package that a bad bundle imports. */
    static final String MISSING = "org.backplane.missing";

    /** About two minutes, so that the server's problems are reported before the watchdog ends the run. */
    private static final int MOST_LOOKS = 1200;

    private final Installation installation;
    private final Referee referee;
    private final Publisher folder;
    private final Model model;
    private final Map<String, Integer> versions = new ConcurrentHashMap<>();

    /** Fills the folder, has it watched, and returns when all its files serve. */
    Deployments(Installation installation, Model model, Referee referee) throws Exception {
        this.installation = installation;
        this.model = model;
        this.referee = referee;
        this.folder = new Publisher(installation.libraries.folder().resolve("deploy"));
        for (String module : MODULES) {
            versions.put(module, 1);
            publish(module);
        }
        folder.watchIn(installation.container, "bundles");
        folder.watchIn(installation.container, "kernels");
        awaitAll(System.nanoTime());
    }

    /** Returns what a thread does in each round: it replaces two files, and spoils one of them first. */
    Runnable disturber(Callers callers, Random random) {
        Deck<String> modules = new Deck<String>(random).withEach(MODULES);
        return () -> {
            for (boolean spoiled : List.of(true, false)) {
                String module = modules.next();
                callers.wake(Set.of(module));
                if (spoiled) {
                    referee.attempt("a bad deployment of " + module, List.of(), () -> spoil(module));
                }
                referee.attempt("a deployment of " + module, List.of(), () -> replace(module, callers));
            }
        };
    }

    private void replace(String module, Callers callers) throws Exception {
        long start = System.nanoTime();
        int version = versions.merge(module, 1, (last, one) -> last % Model.VERSIONS + one);
        publish(module);
        await(module, serving -> serving == version, start, () -> callers.wake(Set.of(module)));
        referee.count(Swaps.COUNT + module + ", in the deploy folder");
    }

    /** No bundle leaves meanwhile, since whoever waits for the modules' return may publish the good file again. */
    private void spoil(String module) throws Exception {
        installation.departures.lock();
        try (var _ = referee.open(Disturbance.BAD_DEPLOYMENT, Set.of())) {
            folder.byRename(
                    fileOf(module),
                    module.equals(PUBLISHED)
                            ? bundle(1).withHeader("Import-Package", MISSING).build()
                            : Arrays.copyOf(contentOf(module), 5000));
            while (refusalOf(module).isEmpty()) {
                Thread.sleep(200);
            }
            assertThat(versionOf(module)).as("the version after a refusal").isEqualTo(versions.get(module));
            referee.count("deployments refused");
        } finally {
            installation.departures.unlock();
        }
    }

    /** Waits until each module serves again after its backend's departure. */
    void awaitAll(long since) throws Exception {
        for (String module : MODULES) {
            await(module, serving -> serving > 0, since, this::restartRefusedBundle);
        }
    }

    /** A bundle's module that met a full disk or lost its probe on its way back needs this, as the health check says. */
    private void restartRefusedBundle() throws Exception {
        if (problemWith("of the bundle " + PUBLISHED + " does not load")
                .filter(Excuse::isPassingRefusal)
                .isEmpty()) {
            return;
        }
        for (Bundle bundle : installation.container.context().getBundles()) {
            if (PUBLISHED.equals(bundle.getSymbolicName())) {
                bundle.stop();
                bundle.start();
                referee.count("restarts of a kernel bundle that was refused");
            }
        }
    }

    /** A file that has met a full disk or lost its probe stands refused until it is published again. */
    private void await(String module, IntPredicate wanted, long since, Referee.Action meanwhile) throws Exception {
        for (int look = 1; !wanted.test(versionOf(module)); look++) {
            meanwhile.run();
            Thread.sleep(100);
            if (look == MOST_LOOKS) {
                throw new AssertionError(module + " does not come to serve: " + installation.shell.problems());
            }
            if (look % 10 == 0
                    && refusalOf(module).filter(Excuse::isPassingRefusal).isPresent()) {
                try (var _ = referee.openSince(since, Disturbance.ABSENCE, Set.of(module))) {
                    publish(module);
                }
            }
        }
    }

    /** Returns 0 while it does not serve. The callers judge whether it may not. */
    private int versionOf(String module) throws InterruptedException {
        Modules modules = installation.service(Modules.class);
        try {
            return module.equals(MODEL) ? model.versionIn(modules) : LibraryWork.versionOf(modules, module);
        } catch (BackendUnavailableException | BackendRetiredException | IllegalArgumentException absent) {
            return 0;
        } catch (RuntimeException e) {
            if (Excuse.isCrash(e)) {
                return versionOf(module);
            }
            throw e;
        }
    }

    private Optional<String> refusalOf(String module) throws IOException {
        return problemWith("deploy/" + fileOf(module));
    }

    private Optional<String> problemWith(String text) throws IOException {
        return installation.shell.problems().stream()
                .filter(problem -> problem.contains(text))
                .findFirst();
    }

    private synchronized void publish(String module) throws Exception {
        folder.byRename(fileOf(module), contentOf(module));
    }

    private static String fileOf(String module) {
        return module + (module.equals(PUBLISHED) ? ".jar" : ".so");
    }

    private byte[] contentOf(String module) throws Exception {
        int version = versions.get(module);
        return switch (module) {
            case MODEL -> Files.readAllBytes(installation.libraries.model(version));
            case ISOLATED -> Files.readAllBytes(installation.libraries.plain(version));
            default -> bundle(version).build();
        };
    }

    private BundleBuilder bundle(int version) throws IOException {
        return new BundleBuilder(PUBLISHED)
                .withHeader(KernelModule.HEADER, PUBLISHED + ";library=libplain.so")
                .carrying(installation.libraries.plain(version));
    }
}
