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
import org.backplane.runtime.Destination;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Route;
import org.jspecify.annotations.Nullable;

/** Leads the calls of one function of a named module to the serving generation. That module's lock guards changes. */
final class FunctionRoute extends Route {

    private final NamedModule module;
    /** Weak, so that a forgotten handle does not refuse swaps for ever. */
    private final Set<FollowingSite> sites = Collections.newSetFromMap(new WeakHashMap<>());

    private volatile FunctionInfo info;

    /** One caller's use of the route. */
    private final class FollowingSite implements Site {
        private final List<Consumer<FunctionInfo>> checks = new ArrayList<>();
        private volatile boolean closed;

        @Override
        public @Nullable Target tryEnterAtHome() {
            Destination expected = destination();
            long thread = Thread.currentThread().threadId();
            return expected.implementation() instanceof Target target
                            && !closed
                            && FunctionRoute.this.tryEnterAtHome(expected, thread)
                    ? target
                    : null;
        }

        @Override
        public Target enter(long frame) {
            for (Destination next = destination(); ; next = await()) {
                if (closed) {
                    throw new IllegalStateException(
                            info.name() + " of the module " + module.name() + " is closed: take it again");
                }
                int ticket = next.gate().tryEnter();
                if (ticket != Gate.REFUSED) {
                    Memory.putInt(Frames.ticket(frame), ticket);
                    return (Target) next.implementation();
                }
            }
        }

        @Override
        public void exit(Target target, long frame) {
            target.home().root().gate().exit(Memory.getInt(Frames.ticket(frame)));
        }

        @Override
        public void require(Consumer<FunctionInfo> check) {
            synchronized (module) {
                check.accept(info);
                checks.add(check);
            }
        }

        @Override
        public FunctionInfo info() {
            return info;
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
        this.info = target.info();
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
        try {
            sites.forEach(
                    site -> site.checks.forEach(check -> check.accept(next.get().info())));
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of(new Finding(Finding.Code.VERSION_MISMATCH, change + ": " + e.getMessage(), fix));
        }
    }

    void leadTo(ModuleGeneration generation, Target target) {
        info = target.info();
        direct(new Destination(generation.lifecycle().gate(), target));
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
