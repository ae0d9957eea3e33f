package org.backplane.module.tvmffi.registry;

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
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.FunctionLink;
import org.backplane.module.tvmffi.model.ModelFunctions;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Destination;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Route;
import org.jspecify.annotations.Nullable;

/** Leads the calls of one function of a named module to the serving generation. That module's lock guards changes. */
final class FunctionRoute extends Route {

    private final NamedModule module;
    /** Weak, so that a forgotten handle does not refuse swaps for ever. */
    private final Set<FollowingLink> links = Collections.newSetFromMap(new WeakHashMap<>());

    private volatile CallTarget target;

    /** Replaces a target while statistics are on. It is no {@link CallTarget}, so the fast path passes it by. */
    private record Recorded(CallTarget target, CallStatistics.Recorder recorder) {}

    /** One caller's use of the route. */
    private final class FollowingLink implements FunctionLink {
        private final List<Consumer<FunctionInfo>> checks = new ArrayList<>();
        private volatile boolean closed;

        @Override
        public @Nullable CallTarget tryEnterAtHome() {
            Destination expected = destination();
            long thread = Thread.currentThread().threadId();
            return expected.implementation() instanceof CallTarget plain
                            && !closed
                            && FunctionRoute.this.tryEnterAtHome(expected, thread)
                    ? plain
                    : null;
        }

        @Override
        public CallTarget enter(long frame) {
            for (Destination next = destination(); ; next = await()) {
                if (closed) {
                    throw new IllegalStateException(
                            info().name() + " of the module " + module.name() + " is closed: take it again");
                }
                int ticket = next.gate().tryEnter();
                if (ticket != Gate.REFUSED) {
                    Memory.putInt(CallFrames.ticket(frame), ticket);
                    return next.implementation() instanceof Recorded recorded
                            ? recorded.target().timedFrom(System.nanoTime(), recorded.recorder())
                            : (CallTarget) next.implementation();
                }
            }
        }

        @Override
        public void exit(CallTarget entered, long frame, boolean failed) {
            entered.owner().root().gate().exit(Memory.getInt(CallFrames.ticket(frame)));
            CallTarget.Timing timing = entered.timing();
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
                links.remove(this);
            }
        }
    }

    FunctionRoute(NamedModule module, ModuleGeneration generation, CallTarget target) {
        this.module = module;
        this.target = target;
        leadTo(generation, target);
    }

    FunctionLink newLink() {
        FollowingLink link = new FollowingLink();
        links.add(link);
        return link;
    }

    boolean isBound() {
        return !links.isEmpty();
    }

    /** Returns why its callers could not go on with a function of another library. */
    Optional<Finding> objection(Optional<CallTarget> next, String source) {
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
            links.forEach(
                    link -> link.checks.forEach(check -> check.accept(next.get().info())));
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of(new Finding(Finding.Code.VERSION_MISMATCH, change + ": " + e.getMessage(), fix));
        }
    }

    CallTarget target() {
        return target;
    }

    void leadTo(ModuleGeneration generation, CallTarget next) {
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
