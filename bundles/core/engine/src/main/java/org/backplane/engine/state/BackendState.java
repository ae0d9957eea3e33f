package org.backplane.engine.state;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.BackendRegistration;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.load.LoadRequest.Cause;

/**
 * Where one backend is in its life. A state is immutable, and each transition is one method that returns the next state.
 * {@code docs/architecture.md} draws them.
 */
public sealed interface BackendState {

    /** What the latest load has found: why it failed or its warnings, and the files that it tried. */
    record Report(List<Finding> findings, List<BackendStatus.Attempt> tried) {
        static final Report NONE = new Report(List.of(), List.of());
    }

    /** The generation that takes calls, and the service that stands for it. */
    record Service(BackendGeneration generation, BackendRegistration registration, Report report) {}

    /** Nothing serves, and a load starts once the backend is declared and all that it needs serves. */
    record Due(Report report, boolean reconfigured) implements BackendState {}

    /**
     * Nothing serves, and a load is running.
     *
     * @param reconfigured whether a setting has changed since the load began, so that another must follow
     */
    record Loading(LoadRequest load, Report report, boolean reconfigured) implements BackendState {}

    /** The load on these generations of its needs has failed. Another starts when they or its settings change. */
    record Failed(List<Long> needs, Report report) implements BackendState {}

    /** A generation serves. A swap starts when its settings change, or these generations of its needs. */
    record Serving(Service service, List<Long> needs, boolean reconfigured) implements BackendState {}

    /** A generation serves while the next one loads. */
    record Swapping(Service service, LoadRequest load, boolean reconfigured) implements BackendState {}

    /**
     * Threads are taking it out of service, and no load starts or is accepted.
     *
     * @param remaining what takes calls until its consumers have been told
     */
    record Leaving(Optional<Service> remaining, List<Thread> threads, Afterwards afterwards) implements BackendState {}

    record Disabled() implements BackendState {}

    /** What is known to follow once a backend has left. */
    enum Afterwards {
        UNKNOWN,
        ENABLED,
        DISABLED
    }

    static BackendState initial() {
        return new Due(Report.NONE, false);
    }

    default Optional<Service> currentService() {
        return switch (this) {
            case Serving serving -> Optional.of(serving.service());
            case Swapping swapping -> Optional.of(swapping.service());
            case Leaving leaving -> leaving.remaining();
            case Due _, Loading _, Failed _, Disabled _ -> Optional.empty();
        };
    }

    default Optional<LoadRequest> runningLoad() {
        return switch (this) {
            case Loading loading -> Optional.of(loading.load());
            case Swapping swapping -> Optional.of(swapping.load());
            case Due _, Failed _, Serving _, Leaving _, Disabled _ -> Optional.empty();
        };
    }

    default Report latestReport() {
        return switch (this) {
            case Due due -> due.report();
            case Loading loading -> loading.report();
            case Failed failed -> failed.report();
            case Serving _, Swapping _, Leaving _, Disabled _ ->
                currentService().map(Service::report).orElse(Report.NONE);
        };
    }

    /** Returns why a load should start on these generations of its needs, if one should. */
    default Optional<Cause> dueLoad(List<BackendGeneration> needs) {
        return switch (this) {
            case Due due -> Optional.of(due.reconfigured() ? Cause.SETTINGS : Cause.START);
            case Serving serving when serving.reconfigured() -> Optional.of(Cause.SETTINGS);
            case Serving serving when !serving.needs().equals(idsOf(needs)) -> Optional.of(Cause.START);
            case Failed failed when !failed.needs().equals(idsOf(needs)) -> Optional.of(Cause.START);
            default -> Optional.empty();
        };
    }

    // The transitions

    default BackendState startLoad(LoadRequest load) {
        return switch (this) {
            case Due _, Failed _ -> new Loading(load, latestReport(), false);
            case Serving serving -> new Swapping(serving.service(), load, false);
            default -> throw cannot("start a load");
        };
    }

    /** Has the running load go on with other generations of its needs. */
    default BackendState continueLoad(LoadRequest load) {
        return switch (this) {
            case Loading loading -> new Loading(load, loading.report(), loading.reconfigured());
            case Swapping swapping -> new Swapping(swapping.service(), load, swapping.reconfigured());
            default -> throw cannot("continue a load");
        };
    }

    default BackendState serve(Service next) {
        return switch (this) {
            case Loading loading -> new Serving(next, idsOf(loading.load().needs()), loading.reconfigured());
            case Swapping swapping -> new Serving(next, idsOf(swapping.load().needs()), swapping.reconfigured());
            default -> throw cannot("put a generation into service");
        };
    }

    /** What serves goes on. The report replaces the earlier one, unless it only concerns an operator's command. */
    default BackendState failLoad(Report failure) {
        return switch (this) {
            case Loading(LoadRequest load, Report earlier, boolean reconfigured) -> {
                Report report = load.operatorFile().isPresent() ? earlier : failure;
                yield reconfigured ? new Due(report, true) : new Failed(idsOf(load.needs()), report);
            }
            case Swapping(Service old, LoadRequest load, boolean reconfigured) -> {
                Service kept = load.byOperator() ? old : new Service(old.generation(), old.registration(), failure);
                yield new Serving(kept, idsOf(load.needs()), reconfigured);
            }
            default -> throw cannot("fail a load");
        };
    }

    /** Makes a load due, since a setting that the backend reads has changed. */
    default BackendState reconfigure() {
        return switch (this) {
            case Due _, Failed _ -> new Due(latestReport(), true);
            case Loading loading -> new Loading(loading.load(), loading.report(), true);
            case Serving serving -> new Serving(serving.service(), serving.needs(), true);
            case Swapping swapping -> new Swapping(swapping.service(), swapping.load(), true);
            case Leaving _, Disabled _ -> this;
        };
    }

    default BackendState enable() {
        return switch (this) {
            case Disabled _ -> initial();
            case Leaving leaving -> new Leaving(leaving.remaining(), leaving.threads(), Afterwards.ENABLED);
            default -> this;
        };
    }

    /** A backend that serves or loads must begin to leave first. */
    default BackendState disable() {
        return switch (this) {
            case Due _, Failed _, Disabled _ -> new Disabled();
            case Leaving leaving -> new Leaving(leaving.remaining(), leaving.threads(), Afterwards.DISABLED);
            default -> throw cannot("be disabled");
        };
    }

    /** Drops the running load, if any. Calls still go to the serving generation. */
    default BackendState beginLeaving(Thread thread) {
        List<Thread> threads = new ArrayList<>(this instanceof Leaving leaving ? leaving.threads() : List.of());
        threads.add(thread);
        return new Leaving(
                currentService(), List.copyOf(threads), isDisabled() ? Afterwards.DISABLED : Afterwards.UNKNOWN);
    }

    default BackendState stopServing() {
        if (this instanceof Leaving leaving) {
            return new Leaving(Optional.empty(), leaving.threads(), leaving.afterwards());
        }
        throw cannot("stop serving");
    }

    default BackendState finishLeaving(Thread thread) {
        if (!(this instanceof Leaving leaving)) {
            throw cannot("finish leaving");
        }
        List<Thread> others = new ArrayList<>(leaving.threads());
        others.remove(thread);
        if (!others.isEmpty()) {
            return new Leaving(leaving.remaining(), List.copyOf(others), leaving.afterwards());
        }
        // A service remains only if a listener has thrown at its withdrawal.
        return leaving.remaining()
                .<BackendState>map(service -> new Serving(service, List.of(), true))
                .orElse(isDisabled() ? new Disabled() : initial());
    }

    default boolean isDisabled() {
        return this instanceof Disabled
                || (this instanceof Leaving leaving && leaving.afterwards() == Afterwards.DISABLED);
    }

    private static List<Long> idsOf(List<BackendGeneration> generations) {
        return generations.stream().map(BackendGeneration::id).toList();
    }

    private IllegalStateException cannot(String transition) {
        return new IllegalStateException(
                "a backend cannot " + transition + " in the state " + getClass().getSimpleName());
    }
}
