package org.backplane.module.tvmffi.registry;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.module.ModuleStatus;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.FunctionLink;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.GenerationHistory;
import org.jspecify.annotations.Nullable;

/** A name, from its first load until it is unloaded: the generation that serves it, and the routes that lead there. */
public final class NamedModule {
    private record Key(String function, boolean queryImports) {}

    private final String name;
    private final GenerationHistory<ModuleGeneration> history = new GenerationHistory<>();
    private final Map<Key, FunctionRoute> routes = new HashMap<>();
    private ModuleGeneration latest;
    private @Nullable CallStatistics statistics;
    private List<Finding> refusal = List.of();
    private volatile @Nullable String retirement;

    NamedModule(String name, Optional<Path> path, ModuleGeneration first, @Nullable CallStatistics statistics) {
        this.statistics = statistics;
        this.name = name;
        this.latest = first;
        history.add(first, path);
    }

    String name() {
        return name;
    }

    /** Runs an action on the serving generation, which no swap replaces meanwhile. */
    synchronized <T> T withServing(Function<ModuleGeneration, T> action) {
        requireLoaded();
        return action.apply(latest);
    }

    /** Has later calls recorded, or with null no longer. */
    synchronized void recordWith(@Nullable CallStatistics next) {
        statistics = next;
        if (retirement == null) {
            routes.values().forEach(route -> route.leadTo(latest, route.target()));
        }
    }

    /** Returns what records a function's calls, while statistics are on. */
    synchronized Optional<CallStatistics.Recorder> recorderOf(String function) {
        return Optional.ofNullable(statistics).map(service -> service.recorder("module:" + name, function));
    }

    void requireLoaded() {
        String reason = retirement;
        if (reason != null) {
            throw new BackendRetiredException(
                    "the module " + name + " has ended because " + reason + ": load it, and take a new handle");
        }
    }

    Optional<FunctionLink> follow(String function, boolean queryImports) {
        return withServing(serving -> serving.code()
                .find(function, queryImports)
                .map(target -> routes.computeIfAbsent(
                                new Key(function, queryImports), _ -> new FunctionRoute(this, serving, target))
                        .newLink()));
    }

    /** Sends new calls to another generation, or throws and changes nothing. It returns the one that has served. */
    synchronized ModuleGeneration switchTo(Optional<Path> path, ModuleGeneration next) {
        requireLoaded();
        for (Iterator<FunctionRoute> each = routes.values().iterator(); each.hasNext(); ) {
            FunctionRoute route = each.next();
            if (!route.isBound()) {
                // A call may have passed its handle's check just before that was closed.
                route.leadNowhere();
                each.remove();
            }
        }
        Map<FunctionRoute, CallTarget> targets = new HashMap<>();
        List<Finding> faults = new ArrayList<>();
        routes.forEach((key, route) -> {
            Optional<CallTarget> target = next.code().find(key.function(), key.queryImports());
            route.objection(target, next.source())
                    .ifPresentOrElse(faults::add, () -> targets.put(route, target.orElseThrow()));
        });
        if (!faults.isEmpty()) {
            throw new BackendUnavailableException("the module " + name + " keeps its old library", faults);
        }
        ModuleGeneration old = latest;
        targets.forEach((route, target) -> route.leadTo(next, target));
        latest = next;
        history.update();
        history.add(next, path);
        refusal = List.of();
        old.lifecycle().markDraining();
        return old;
    }

    /** Returns the generation that serves, unless the name has ended. It is not held. */
    synchronized Optional<ModuleGeneration> serving() {
        return retirement == null ? Optional.of(latest) : Optional.empty();
    }

    Optional<Path> path() {
        return history.latestPath();
    }

    synchronized void refused(List<Finding> findings) {
        refusal = findings;
    }

    /** Ends the name, and returns the generation that has served. */
    synchronized ModuleGeneration end(String reason) {
        retirement = reason;
        routes.values().forEach(FunctionRoute::leadNowhere);
        latest.lifecycle().supersede();
        return latest;
    }

    public synchronized ModuleStatus status() {
        history.update();
        return new ModuleStatus(
                name,
                latest.source(),
                latest.parts(),
                latest.functions(),
                Stream.concat(latest.warnings().stream(), refusal.stream()).toList(),
                history.statuses(),
                latest.classes(),
                latest.code().device());
    }
}
