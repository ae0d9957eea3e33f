package org.backplane.resolver;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.backplane.api.BackendService;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to make a generation.
 *
 * @param operatorFile the file of a swap
 * @param chosenFile that file, or the one of an earlier swap
 * @param residentFile what an earlier generation loaded, for a library that exists once per process
 * @param needs the generations of the needed backends, on which the load holds a count
 * @param done completes with the findings, which are empty once the new generation serves and is published
 */
record Load(
        long id,
        Provider provider,
        Optional<Path> operatorFile,
        Optional<Path> chosenFile,
        Optional<Path> residentFile,
        List<Generation> needs,
        Map<String, BackendService> services,
        CompletableFuture<List<Finding>> done) {

    /** The backend that the current thread is loading. It is set on short-lived threads only. */
    private static final ThreadLocal<@Nullable String> CURRENT = new ThreadLocal<>();

    /** A generation, or the reasons why there is none. */
    record Outcome(Optional<Generation> generation, List<Finding> findings, List<BackendStatus.Attempt> tried) {
        static Outcome failure(List<Finding> findings) {
            return new Outcome(Optional.empty(), findings, List.of());
        }
    }

    /** Returns whether the current thread is loading a backend with such a name. */
    static boolean isRunningFor(Predicate<String> backend) {
        String name = CURRENT.get();

        return name != null && backend.test(name);
    }

    Outcome run(Callable<Outcome> steps) throws Exception {
        CURRENT.set(provider.name());
        try {
            return steps.call();
        } finally {
            CURRENT.remove();
        }
    }

    void cancel() {
        done.complete(List.of(new Finding(
                Finding.Code.BACKEND_MISSING,
                provider.name() + " was stopped or disabled while it was loading",
                "try again once it is back")));
    }
}
