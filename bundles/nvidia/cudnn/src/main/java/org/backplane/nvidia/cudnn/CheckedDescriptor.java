package org.backplane.nvidia.cudnn;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.StreamResource;
import org.backplane.nvidia.dnn.Attribute;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/**
 * A descriptor that cannot be misused. cuDNN casts a child to the type that it expects, follows a child that was never
 * set, and may keep a pointer to any of them, so types, required attributes and lifetimes are all checked here.
 */
final class CheckedDescriptor implements Descriptor, StreamResource {
    /** What a finished descriptor and its descendants refer to. */
    private record Contents(@Nullable CheckedHandle handle, Set<BufferRequirement> tensors) {}

    /** NVIDIA's own frontend never finishes two heuristics of mode B at once. */
    private static final Object MODE_B = new Object();

    private final RawDescriptor raw;
    private final Owner generation;

    private final ReentrantLock lock = new ReentrantLock();
    private final PendingWork pendingWork = new PendingWork();
    private final List<Hold<?>> holds = new ArrayList<>();

    /** By attribute number, with implementations in place of live objects. Empty after a failure to replace it. */
    private final Map<Integer, List<?>> values = new HashMap<>();

    /** Its live object, and each descriptor that was read from it and may point into it. */
    private final AtomicInteger users = new AtomicInteger(1);

    private final @Nullable CheckedDescriptor source;
    private volatile @Nullable Contents contents;
    private volatile long workspaceBytes;
    private volatile String rejections = "";

    /** Noted before finishing, which may leave something on the device even if it fails. */
    private volatile @Nullable CheckedHandle finishedOn;

    /** Makes a new descriptor, or with a source one for that to fill in. */
    CheckedDescriptor(RawDescriptor raw, Owner generation, @Nullable CheckedDescriptor source) {
        this.raw = raw;
        this.generation = generation;
        this.source = source == null ? null : source.share();
    }

    @Override
    public DescriptorType type() {
        return raw.type();
    }

    @Override
    public PendingWork pendingWork() {
        return pendingWork;
    }

    @Override
    public <T> void setAll(Attribute<T> attribute, List<? extends T> given) {
        requireOwn(attribute);
        List<T> copy =
                given.stream().map(attribute.valueType().javaType()::cast).toList();
        if (copy.isEmpty()) {
            throw new IllegalArgumentException(attribute + " needs at least one value");
        }
        lock.lock();
        try {
            requireUnfinished();
            List<Object> resolved =
                    copy.stream().map(value -> resolve(attribute, value)).toList();
            // After a failure cuDNN may have the old value, the new one or a mixture.
            values.replace(attribute.number(), List.of());
            Runnable set = () -> raw.set(
                    attribute, resolved.stream().map(CheckedDescriptor::forC).toList());
            if (resolved.getFirst() instanceof CheckedHandle handle) {
                handle.run(set);
            } else {
                set.run();
            }
            values.put(attribute.number(), resolved);
        } finally {
            lock.unlock();
        }
    }

    private Object resolve(Attribute<?> attribute, Object value) {
        if (requireNonNull(value, "a value is null") instanceof CudnnHandle handle) {
            try (Hold<CheckedHandle> hold = Hold.on(handle, CheckedHandle.class)) {
                return keep(hold);
            }
        }
        if (value instanceof Descriptor child) {
            if (!attribute.children().contains(child.type())) {
                throw new IllegalArgumentException("%s takes %s, and not %s"
                        .formatted(
                                attribute,
                                attribute.children().size() == 1 ? attribute.children() : "operations",
                                child.type()));
            }
            // Finished first, so that no descriptor can come to hold itself.
            try (Hold<CheckedDescriptor> hold = Hold.on(child, CheckedDescriptor.class)) {
                hold.get().finished();
                return keep(hold);
            }
        }
        return value;
    }

    private <T> T keep(Hold<T> hold) {
        holds.add(hold.again());
        return hold.get();
    }

    private static Object forC(Object value) {
        return switch (value) {
            case CheckedDescriptor child -> child.raw.address();
            case CheckedHandle handle -> handle.unsafeHandle();
            default -> value;
        };
    }

    @Override
    public void finish() {
        lock.lock();
        try {
            requireUnfinished();
            List<Attribute<?>> unset =
                    Attributes.of(type()).stream().filter(this::mustBeSet).toList();
            if (!unset.isEmpty() || values.isEmpty()) {
                throw new IllegalStateException("this %s cannot be finished yet: set %s"
                        .formatted(type(), unset.isEmpty() ? "its attributes" : unset));
            }
            Contents gathered = gather();
            finishedOn = gathered.handle();
            workspaceBytes = blocking(gathered, () -> {
                finishRaw();
                return type() == DescriptorType.EXECUTION_PLAN
                        ? raw.read(Attributes.EXECUTION_PLAN_WORKSPACE_SIZE, 1).getFirst()
                        : 0;
            });
            contents = gathered;
        } finally {
            lock.unlock();
        }
    }

    private boolean mustBeSet(Attribute<?> attribute) {
        List<?> set = values.get(attribute.number());
        return set == null ? attribute.isRequired() : set.isEmpty();
    }

    private void finishRaw() {
        if (List.of(CudnnBinding.CUDNN_HEUR_MODE_B).equals(values.get(Attributes.ENGINEHEUR_MODE.number()))) {
            synchronized (MODE_B) {
                raw.finish();
            }
        } else {
            raw.finish();
        }
    }

    private Contents gather() {
        Set<CheckedHandle> handles = new HashSet<>();
        Set<BufferRequirement> tensors = new HashSet<>();
        if (type() == DescriptorType.TENSOR) {
            BufferRequirement.of(values).ifPresent(tensors::add);
        }
        for (Object value : values.values().stream().flatMap(List::stream).toList()) {
            if (value instanceof CheckedHandle handle) {
                handles.add(handle);
            } else if (value instanceof CheckedDescriptor child) {
                Optional.ofNullable(child.finished().handle()).ifPresent(handles::add);
                tensors.addAll(child.finished().tensors());
            }
        }
        if (handles.size() > 1) {
            throw new IllegalArgumentException("this " + type() + " and its children name different handles: use one");
        }
        return new Contents(handles.stream().findAny().orElse(null), Set.copyOf(tensors));
    }

    @Override
    public <T> List<T> getAll(Attribute<T> attribute) {
        return read(attribute, () -> raw.count(attribute));
    }

    @Override
    public <T> T get(Attribute<T> attribute) {
        return read(attribute, () -> 1).stream()
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(attribute + " has no value here: use getAll"));
    }

    private <T> List<T> read(Attribute<T> attribute, IntSupplier capacity) {
        requireOwn(attribute);
        Class<T> javaType = attribute.valueType().javaType();
        if (javaType == CudnnHandle.class || (javaType == Descriptor.class && !givesNewDescriptors(attribute))) {
            throw new IllegalArgumentException(attribute + " cannot be read: keep the object that you set");
        }
        Contents known = finished();
        lock.lock();
        try {
            // Reading the heuristics' results is what runs them.
            int count = blocking(known, () -> notingRejections(capacity));
            if (count == 0) {
                return List.of();
            }
            return javaType == Descriptor.class
                    ? readDescriptors(attribute, count, known).stream()
                            .map(javaType::cast)
                            .toList()
                    : blocking(known, () -> raw.read(attribute, count));
        } finally {
            lock.unlock();
        }
    }

    /**
     * The heuristics succeed, and leave their reasons for each engine that they reject as the thread's last error. Left
     * there, that text would be taken for the next failure's.
     */
    private int notingRejections(IntSupplier read) {
        int count = read.getAsInt();
        if (type() == DescriptorType.ENGINEHEUR) {
            String text = raw.calls().takeErrorText();
            rejections = text.isEmpty() ? rejections : text;
        }
        return count;
    }

    /** Returns cuDNN's text on the engines that these heuristics left out of their results. */
    String rejections() {
        return rejections;
    }

    /** A copy of a tensor, or of what is made of them, would lack what was noted when that was set. */
    private static boolean givesNewDescriptors(Attribute<?> attribute) {
        return attribute.children().size() == 1
                && !attribute.owner().isOperation()
                && Collections.disjoint(
                        attribute.children(), Set.of(DescriptorType.TENSOR, DescriptorType.OPERATIONGRAPH));
    }

    private List<Descriptor> readDescriptors(Attribute<?> attribute, int capacity, Contents known) {
        DescriptorType childType = attribute.children().iterator().next();
        List<CheckedDescriptor> results = new ArrayList<>();
        try {
            while (results.size() < capacity) {
                results.add(new CheckedDescriptor(RawDescriptor.create(raw.calls(), childType), generation, this));
            }
            List<Long> addresses =
                    results.stream().map(result -> result.raw.address()).toList();
            List<Descriptor> filled = new ArrayList<>();
            for (CheckedDescriptor result : results.subList(
                    0, blocking(known, () -> notingRejections(() -> raw.readInto(attribute, addresses))))) {
                result.contents = known;
                filled.add(generation.own(Descriptor.class, _ -> result.share()));
            }
            return filled;
        } finally {
            results.forEach(CheckedDescriptor::close);
        }
    }

    private CheckedDescriptor share() {
        users.incrementAndGet();
        return this;
    }

    /** Runs work on a large stack, and on the device if it has a handle. */
    private <T> T blocking(Contents known, Supplier<T> work) {
        CheckedHandle handle = known.handle();
        return raw.calls().threads().call(handle == null ? work : () -> handle.call(work));
    }

    /** Returns its address, after checking that it is a plan which the handle can run. */
    long planFor(CheckedHandle handle) {
        if (type() != DescriptorType.EXECUTION_PLAN) {
            throw new IllegalArgumentException("that is a descriptor of type " + type() + ": pass an EXECUTION_PLAN");
        }
        if (!handle.equals(finished().handle())) {
            throw new IllegalArgumentException("the plan was made with another handle: run it on that one");
        }
        return raw.address();
    }

    Set<BufferRequirement> tensors() {
        return finished().tensors();
    }

    long workspaceBytes() {
        return workspaceBytes;
    }

    private Contents finished() {
        Contents known = contents;
        if (known == null) {
            throw new IllegalStateException("this " + type() + " is not finished: call finish() first");
        }
        return known;
    }

    private void requireUnfinished() {
        if (contents != null) {
            throw new IllegalStateException("this " + type() + " is finished and cannot change: make a new one");
        }
    }

    private void requireOwn(Attribute<?> attribute) {
        if (attribute.owner() != type()) {
            throw new IllegalArgumentException("%s belongs to %s, and this is %s, which has %s"
                    .formatted(attribute, attribute.owner(), type(), Attributes.of(type())));
        }
    }

    @Override
    public void close() {
        if (users.decrementAndGet() > 0) {
            return;
        }
        pendingWork.await();
        Contents known = contents;
        CheckedHandle handle = known == null ? finishedOn : known.handle();
        try {
            if (handle == null) {
                raw.close();
            } else {
                handle.release(raw::close);
            }
        } finally {
            holds.reversed().forEach(Hold::close);
            if (source != null) {
                source.close();
            }
        }
    }
}
