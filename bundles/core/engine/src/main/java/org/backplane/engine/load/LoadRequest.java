package org.backplane.engine.load;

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
import org.backplane.engine.container.Provider;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.GenerationOrigin;
import org.backplane.engine.generation.LoadStep;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to make a generation.
 *
 *
 * @param mayFallBack whether nothing serves, so that the last good library may stand in for a setting that was refused
 * @param operatorFile the file of a swap
 * @param chosenFile that file, or the one of an earlier swap
 * @param residentFile what an earlier generation loaded, for a library that exists once per process
 * @param needs the generations of the needed backends, on which the load holds a count
 * @param self gives a contract's forwarder that follows this backend
 * @param done completes with the findings, which are empty once the new generation serves and is published
 */
public record LoadRequest(
        long id,
        Provider provider,
        Cause cause,
        boolean mayFallBack,
        Optional<Path> operatorFile,
        Optional<Path> chosenFile,
        Optional<Path> residentFile,
        List<BackendGeneration> needs,
        Map<String, BackendService> services,
        Function<Class<?>, Object> self,
        CompletableFuture<List<Finding>> done) {

    /** What has asked for a load. */
    public enum Cause {
        /** The backend was declared or enabled, or a backend that it needs has a new generation. */
        START,
        /** A setting that it reads has changed. */
        SETTINGS,
        /** A swap or a reload. */
        OPERATOR
    }

    /** The load that the current thread runs a provider for. It is set on short-lived threads only. */
    private static final ThreadLocal<@Nullable LoadRequest> CURRENT = new ThreadLocal<>();

    /** A generation, or the reasons why there is none. */
    public record Outcome(
            Optional<BackendGeneration> generation, List<Finding> findings, List<BackendStatus.Attempt> tried) {
        static Outcome success(BackendGeneration generation, List<BackendStatus.Attempt> tried) {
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
        public List<Finding> refusal() {
            return findings.stream().filter(each -> !each.code().isWarning()).toList();
        }

        public static Outcome failure(List<Finding> findings) {
            return new Outcome(Optional.empty(), findings, List.of());
        }
    }

    /** Returns the load for which the current thread runs a provider, if any. */
    public static Optional<LoadRequest> ofCurrentThread() {
        return Optional.ofNullable(CURRENT.get());
    }

    public boolean byOperator() {
        return cause == Cause.OPERATOR;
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
    public List<GenerationOrigin> origins(List<Path> libraries) {
        GenerationOrigin own = new GenerationOrigin(provider.bundle(), LoadStep.of(provider, libraries));
        return Stream.concat(
                        needs.stream().flatMap(need -> need.origins().stream()).distinct(), Stream.of(own))
                .toList();
    }

    /** Returns the same attempt on another file. */
    LoadRequest on(Path file) {
        return new LoadRequest(
                id, provider, cause, false, operatorFile, Optional.of(file), residentFile, needs, services, self, done);
    }

    /** Returns the same attempt on other generations of its needs. */
    public LoadRequest withNeeds(List<BackendGeneration> others) {
        return new LoadRequest(
                id, provider, cause, mayFallBack, operatorFile, chosenFile, residentFile, others, services, self, done);
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean isSameAttempt(LoadRequest other) {
        return done == other.done;
    }

    public void cancel() {
        done.complete(List.of(new Finding(
                Finding.Code.BACKEND_MISSING,
                provider.name() + " was stopped or disabled while it was loading",
                "try again once it is back")));
    }
}
