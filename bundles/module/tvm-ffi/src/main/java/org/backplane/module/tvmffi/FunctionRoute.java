package org.backplane.module.tvmffi;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import org.backplane.api.Finding;
import org.backplane.module.FunctionInfo;
import org.backplane.module.Signature;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Destination;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Route;
import org.jspecify.annotations.Nullable;

/** Leads the calls of one function of a named module to the serving generation. That module's lock guards changes. */
final class FunctionRoute extends Route {

    private final NamedModule module;
    /** Weak, so that a forgotten handle does not refuse swaps for ever. */
    private final Set<FollowingSite> sites = Collections.newSetFromMap(new WeakHashMap<>());

    private volatile Target target;

    /** Takes a target's place while statistics are on. The common way in refuses it, as it is no {@link Target}. */
    private record Recorded(Target target, CallStatistics.Recorder recorder) {}

    /** One caller's use of the route. */
    private final class FollowingSite implements Site {
        private final List<Consumer<FunctionInfo>> checks = new ArrayList<>();
        private volatile boolean closed;

        @Override
        public @Nullable Target tryEnterAtHome() {
            Destination expected = destination();
            long thread = Thread.currentThread().threadId();
            return expected.implementation() instanceof Target plain
                            && !closed
                            && FunctionRoute.this.tryEnterAtHome(expected, thread)
                    ? plain
                    : null;
        }

        @Override
        public Target enter(long frame) {
            for (Destination next = destination(); ; next = await()) {
                if (closed) {
                    throw new IllegalStateException(
                            info().name() + " of the module " + module.name() + " is closed: take it again");
                }
                int ticket = next.gate().tryEnter();
                if (ticket != Gate.REFUSED) {
                    Memory.putInt(Frames.ticket(frame), ticket);
                    return next.implementation() instanceof Recorded recorded
                            ? recorded.target().timedFrom(System.nanoTime(), recorded.recorder())
                            : (Target) next.implementation();
                }
            }
        }

        @Override
        public void exit(Target entered, long frame, boolean failed) {
            entered.home().root().gate().exit(Memory.getInt(Frames.ticket(frame)));
            Target.Timing timing = entered.timing();
            if (timing != null) {
                timing.recorder().record(System.nanoTime() - timing.start(), failed);
            }
        }

        @Override
        public void require(Consumer<FunctionInfo> check) {
            synchronized (module) {
                check.accept(info());
                checks.add(check);
            }
        }

        @Override
        public FunctionInfo info() {
            return target.info();
        }

        @Override
        public void close() {
            synchronized (module) {
                closed = true;
                sites.remove(this);
            }
        }
    }

    FunctionRoute(NamedModule module, ModuleGeneration generation, Target target) {
        this.module = module;
        this.target = target;
        leadTo(generation, target);
    }

    Site newSite() {
        FollowingSite site = new FollowingSite();
        sites.add(site);
        return site;
    }

    boolean isBound() {
        return !sites.isEmpty();
    }

    /** Returns why its callers could not go on with a function of another library. */
    Optional<Finding> objection(Optional<Target> next, String source) {
        FunctionInfo info = target.info();
        String fix = "keep the function as it was, or close the handles that use it first; module:unload ends them all";
        if (next.isEmpty()) {
            return Optional.of(new Finding(
                    Finding.Code.MISSING_SYMBOL, source + " lacks " + info.name() + ", which is in use", fix));
        }
        Optional<Signature> signature = next.get().info().signature();
        String change = source + " changes " + info.name() + ", which is in use";
        if (info.signature().isPresent() && !info.signature().equals(signature)) {
            return Optional.of(new Finding(
                    Finding.Code.VERSION_MISMATCH,
                    change + ", from " + info.signature().get() + " to "
                            + signature.map(Signature::toString).orElse("no metadata"),
                    fix));
        }
        Optional<String> narrowing = ModelFunctions.narrowing(info, next.get().info());
        if (narrowing.isPresent()) {
            return Optional.of(new Finding(Finding.Code.VERSION_MISMATCH, change + ", from " + narrowing.get(), fix));
        }
        try {
            sites.forEach(
                    site -> site.checks.forEach(check -> check.accept(next.get().info())));
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of(new Finding(Finding.Code.VERSION_MISMATCH, change + ": " + e.getMessage(), fix));
        }
    }

    Target target() {
        return target;
    }

    void leadTo(ModuleGeneration generation, Target next) {
        target = next;
        Object implementation = module.recorderOf(next.info().name())
                .<Object>map(recorder -> new Recorded(next, recorder))
                .orElse(next);
        direct(new Destination(generation.lifecycle().gate(), implementation));
    }

    void leadNowhere() {
        direct(Destination.NONE);
    }

    /** A route leaves a generation before that one's gate closes, so there is never anything to wait for. */
    @Override
    public Destination await() {
        module.requireLoaded();
        return destination();
    }
}
