package org.backplane.resolver;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.backplane.api.BackendService;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to make a generation.
 *
 * @param byOperator whether a swap or a reload asked for it
 * @param mayFallBack whether nothing serves, so that the last good library may stand in for a setting that was refused
 * @param operatorFile the file of a swap
 * @param chosenFile that file, or the one of an earlier swap
 * @param residentFile what an earlier generation loaded, for a library that exists once per process
 * @param needs the generations of the needed backends, on which the load holds a count
 * @param self gives a contract's forwarder that follows this backend
 * @param done completes with the findings, which are empty once the new generation serves and is published
 */
record Load(
        long id,
        Provider provider,
        boolean byOperator,
        boolean mayFallBack,
        Optional<Path> operatorFile,
        Optional<Path> chosenFile,
        Optional<Path> residentFile,
        List<Generation> needs,
        Map<String, BackendService> services,
        Function<Class<?>, Object> self,
        CompletableFuture<List<Finding>> done) {

    /** The load that the current thread runs a provider for. It is set on short-lived threads only. */
    private static final ThreadLocal<@Nullable Load> CURRENT = new ThreadLocal<>();

    /** A generation, or the reasons why there is none. */
    record Outcome(Optional<Generation> generation, List<Finding> findings, List<BackendStatus.Attempt> tried) {
        static Outcome success(Generation generation, List<BackendStatus.Attempt> tried) {
            return new Outcome(Optional.of(generation), List.of(), tried);
        }

        /** Returns this outcome of the last good library, with why the configured one was refused. */
        Outcome insteadOf(Outcome refused) {
            return generation.isEmpty()
                    ? refused
                    : new Outcome(
                            generation,
                            refused.findings,
                            Stream.concat(refused.tried.stream(), tried.stream())
                                    .toList());
        }

        /** Returns why the configured library was refused, if another stands in for it. */
        List<Finding> refusal() {
            return findings.stream().filter(each -> !each.code().isWarning()).toList();
        }

        static Outcome failure(List<Finding> findings) {
            return new Outcome(Optional.empty(), findings, List.of());
        }
    }

    /**
     * Returns whether the current thread is loading, and must not wait for the backend: that one waits for this load,
     * or this load is cancelled and a departure waits for it.
     */
    static boolean mustNotWaitFor(Backend backend) {
        Load load = CURRENT.get();
        return load != null
                && (load.done.isDone()
                        || backend.name().equals(load.provider.name())
                        || backend.dependsOn(load.provider.name()));
    }

    <T> T run(Callable<T> steps) throws Exception {
        CURRENT.set(this);
        try {
            return steps.call();
        } finally {
            CURRENT.remove();
        }
    }

    /** Returns the origins of all that it needs, in the order to load them, and last its own on these libraries. */
    List<Origin> origins(List<Path> libraries) {
        Origin own = new Origin(provider.bundle(), ProbeRequest.Step.of(provider, libraries));
        return Stream.concat(
                        needs.stream().flatMap(need -> need.origins().stream()).distinct(), Stream.of(own))
                .toList();
    }

    /** Returns the same attempt on another file. */
    Load on(Path file) {
        return new Load(
                id,
                provider,
                byOperator,
                false,
                operatorFile,
                Optional.of(file),
                residentFile,
                needs,
                services,
                self,
                done);
    }

    void cancel() {
        done.complete(List.of(new Finding(
                Finding.Code.BACKEND_MISSING,
                provider.name() + " was stopped or disabled while it was loading",
                "try again once it is back")));
    }
}
