package org.backplane.runtime;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Function;
import java.util.function.Supplier;
import org.backplane.api.BackendRetiredException;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/**
 * The lifetime of one live object, or of a generation, which is the root of its objects.
 *
 * <p>The count has a bit for the holder, and one for each running call and each child. The delegate is closed by
 * whoever brings it to zero, so it is never closed under a call or before a child, and nobody has to wait.
 *
 * @param <T> the delegate's type
 */
public final class Handle<T extends AutoCloseable> implements Owner {
    private static final int CLOSED = Integer.MIN_VALUE;
    private static final int HELD = 1 << 30;

    /** After this many uses the count is biased to a thread. A brief object so never costs its closer a barrier. */
    static final int USES_BEFORE_BIAS = 100;

    @SuppressWarnings("rawtypes")
    private static final AtomicReferenceFieldUpdater<Handle, @Nullable BiasedCount> BIAS =
            AtomicReferenceFieldUpdater.newUpdater(Handle.class, BiasedCount.class, "bias");

    /** An object that this handle owns, and the bundle that made it. */
    public record Child(String kind, Optional<String> maker) {}

    /** One count on this handle. One object stands for every brief hold, and another for every lasting one. */
    private final class Count implements Hold<T> {
        private final boolean lasting;

        Count(boolean lasting) {
            this.lasting = lasting;
        }

        Handle<T> handle() {
            return Handle.this;
        }

        @Override
        public T get() {
            return requireNonNull(delegate, "the hold has ended");
        }

        @Override
        public Hold<T> again() {
            count.incrementAndGet();
            lastingHolds.incrementAndGet();
            return Hold.closingOnce(lastingHold);
        }

        @Override
        public void close() {
            if (lasting) {
                lastingHolds.decrementAndGet();
            }
            exit();
        }

        @Override
        public String toString() {
            return Handle.this.toString();
        }
    }

    private final String backend;
    private final Gate gate;
    private final String kind;
    private final AtomicInteger count = new AtomicInteger(HELD);
    private final Children children = new Children();
    private final Children.Link link = new Children.Link(this);
    private final AtomicInteger lastingHolds = new AtomicInteger();
    private final Hold<T> hold = new Count(false);
    private final Hold<T> lastingHold = new Count(true);
    private volatile @Nullable BiasedCount bias;

    /** A lost update only delays the bias. */
    private int uses;

    private volatile @Nullable MakerSampler makers;
    private volatile @Nullable String retirement;
    private volatile Cleaner.@Nullable Cleanable cleanable;

    // These are set before own() publishes the handle. The delegate and the parent are cleared when no count is left.
    private @Nullable T delegate;
    private @Nullable WeakReference<Object> object;
    private Optional<String> maker = Optional.empty();
    private @Nullable Handle<?> parent;

    private Handle(String backend, Gate gate, String kind, @Nullable Handle<?> parent) {
        this.gate = gate;
        this.backend = backend;
        this.kind = kind;
        this.parent = parent;
    }

    /** Returns the root of a generation's objects. The action runs when it is no longer held and they have all ended. */
    public static Handle<AutoCloseable> root(String backend, Gate gate, AutoCloseable release) {
        Handle<AutoCloseable> root = new Handle<>(backend, gate, "generation", null);
        root.delegate = release;
        return root;
    }

    @Override
    public <C extends AutoCloseable> C own(Class<C> type, Function<Owner, ? extends C> factory) {
        acquire();
        Handle<C> child = new Handle<>(backend, gate, type.getSimpleName(), this);
        C made;
        try {
            made = GeneratedClass.HANDLE.create(type, child);
            child.object = new WeakReference<>(made);
            child.delegate = requireNonNull(factory.apply(child), "the factory returned null");
        } catch (RuntimeException | Error e) {
            child.close();
            throw e;
        }
        MakerSampler sampler = makers;
        if (sampler != null) {
            child.maker = sampler.makerOf(child.kind);
        }
        children.add(child.link);
        if (count.get() < 0) {
            child.end(retirement, false); // This owner closed meanwhile, and may not have seen the child.
        }
        return made;
    }

    @Override
    public <S> S self(Class<S> type) {
        WeakReference<Object> known = object;
        Object self = known == null ? null : known.get();
        if (self == null) {
            throw new IllegalStateException("no caller has this " + kind + " of " + backend);
        }
        return type.cast(self);
    }

    /** Returns the live object that owns an open one, as callers see it. One that a generation owns has none. */
    public static Optional<Object> ownerOf(Holdable liveObject) {
        try (Hold<?> hold = liveObject.$hold()) {
            return Optional.ofNullable(((Handle<?>.Count) hold).handle().parent)
                    .map(owner -> owner.object)
                    .map(WeakReference::get);
        }
    }

    /** Returns whether only lasting holds keep this closed handle from ending, so that waiting for that is no use. */
    public boolean isOnlyKept() {
        List<Handle<?>> open = children.newestFirst();
        int counts = count.get() & ~CLOSED;
        return counts > 0
                && counts == lastingHolds.get() + open.size()
                && open.stream().allMatch(Handle::isOnlyKept);
    }

    /** Notes the makers of later children, as far as {@link MakerSampler} affords. Their own children go without. */
    public void noteMakers(Supplier<Optional<String>> caller) {
        makers = new MakerSampler(caller, System::nanoTime);
    }

    public List<Child> children() {
        return children.newestFirst().reversed().stream()
                .map(child -> new Child(child.kind, child.maker))
                .toList();
    }

    /** Begins a call, which {@link #exit()} must end, and returns the delegate. */
    public T enter() {
        acquire();
        return requireNonNull(delegate);
    }

    /** Takes a count that is not tied to a call. The result is shared, so close it exactly once. */
    public Hold<T> hold() {
        acquire();
        return hold;
    }

    /** Returns the generation's gate, for {@link Gate#enterHeld}. */
    public Gate gate() {
        return gate;
    }

    public void exit() {
        BiasedCount biased = bias;
        if (biased == null || !biased.tryAdd(-1)) {
            release(false);
        }
    }

    /** Refuses new calls and closes the children. If the delegate is closed here and now, its failure is thrown. */
    public void close() {
        end(null, true);
    }

    /** Closes this as its backend leaves. Later use fails with the reason, such as "cuda was disabled". */
    public void retire(String reason) {
        end(reason, false);
    }

    /** Gives up the holder's count without closing anything: this ends when its calls and children have. */
    public void abandon() {
        endBias();
        if (count.getAndUpdate(now -> now & ~HELD) == HELD) {
            closeDelegate(false);
        }
    }

    /** This and {@link #release} keep their rare cases in other methods, so that a call is small enough to be inlined. */
    private void acquire() {
        BiasedCount biased = bias;
        if (biased == null || !biased.tryAdd(1)) {
            acquireShared();
        }
    }

    private void acquireShared() {
        if (count.getAndUpdate(now -> now > 0 ? now + 1 : now) <= 0) {
            throw refusal();
        }
        if (bias == null && ++uses >= USES_BEFORE_BIAS) {
            biasToCurrentThread();
        }
    }

    private void biasToCurrentThread() {
        BiasedCount biased = BiasedCount.toCurrentThread(count);
        if (!BIAS.compareAndSet(this, null, biased)) {
            biased.revoke();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void endBias() {
        if (bias != BiasedCount.NONE && !BIAS.compareAndSet(this, null, BiasedCount.NONE)) {
            requireNonNull(bias).revoke();
        }
    }

    private RuntimeException refusal() {
        String reason = retirement;
        return reason == null
                ? new IllegalStateException("this " + kind + " of " + backend + " is closed: make a new one")
                : new BackendRetiredException(
                        "this %s of %s was closed because %s: make a new one".formatted(kind, backend, reason));
    }

    private void end(@Nullable String reason, boolean throwFailure) {
        if (count.get() > 0 && reason != null) {
            retirement = reason;
        }
        // A count of the holder alone means no call, no child and no bias, which would have added its reserve.
        if (count.compareAndSet(HELD, CLOSED)) {
            closeDelegate(throwFailure);
            return;
        }
        endBias();
        // A count in place of the holder's keeps the delegate open while the children close.
        if (count.getAndUpdate(now -> now > 0 ? ((now & ~HELD) + 1) | CLOSED : now) <= 0) {
            return;
        }
        for (Handle<?> child : children.newestFirst()) {
            child.end(reason, false);
        }
        release(throwFailure);
    }

    private void release(boolean throwFailure) {
        if ((count.decrementAndGet() & ~CLOSED) == 0) {
            closeDelegate(throwFailure);
        }
    }

    private void closeDelegate(boolean throwFailure) {
        T ended = delegate;
        delegate = null;
        // Closing may call the backend's contracts, and must not wait there for a stop that is waiting for it.
        int ticket = gate.enterHeld();
        try {
            if (ended != null) {
                ended.close();
            }
        } catch (Exception e) {
            if (throwFailure) {
                throw Ffm.unchecked(e);
            }
            Log.get().log(Level.WARNING, "closing a " + kind + " of " + backend + " failed", e);
        } finally {
            gate.exitHeld(ticket);
            detach();
        }
    }

    private void detach() {
        Cleaner.Cleanable registration = cleanable;
        if (registration != null) {
            registration.clean();
        }
        children.ownerEnded();
        Handle<?> owner = parent;
        parent = null;
        if (owner != null) {
            owner.children.remove(link);
            owner.exit();
        }
    }

    /** Arranges that this is released when its callers have forgotten the object, which they may have already. */
    void watch() {
        Object live = requireNonNull(object).get();
        if (live == null) {
            collected();
            return;
        }
        Cleaner.Cleanable registration = Children.Collector.CLEANER.register(live, this::collected);
        cleanable = registration;
        if ((count.get() & HELD) == 0) {
            registration.clean(); // It was closed meanwhile, and detach() may not have seen the registration.
        }
    }

    private void collected() {
        if ((count.get() & HELD) != 0) {
            Log.get().log(Level.WARNING, "a {0} of {1} was never closed: use try-with-resources", kind, backend);
            abandon();
        }
    }

    @Override
    public String toString() {
        return kind + " of " + backend + (count.get() > 0 ? "" : " (closed)");
    }
}
