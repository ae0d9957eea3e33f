package org.backplane.module.tvmffi.stream;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.backplane.device.spi.Submission;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.DynamicCalls;
import org.backplane.module.tvmffi.call.Encoder;
import org.backplane.module.tvmffi.call.Values;
import org.backplane.runtime.Ffm;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.TensorDescriptor;
import org.backplane.tensor.TensorView;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of a call on a stream, from its queuing until its work is done. Each {@link TensorView} becomes a tensor
 * that ends with the call, so that nothing which the kernel keeps or returns outlasts the buffer.
 */
final class StreamArguments implements AutoCloseable {
    /** A thread that no arena is confined to. It is never started. */
    private static final Thread ANOTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

    /** A view whose buffer the submission has checked. */
    private record Placed(long address, TensorLayout layout, TensorDevice device) {
        Tensor in(Arena arena) {
            MemorySegment memory = Ffm.unsafeSegment(address, device.isHost() ? layout.byteSize() : 0, arena);
            return Tensor.unsafeOf(memory, layout.bytesBefore(), layout, device, () -> {});
        }
    }

    private final List<Runnable> kept = new ArrayList<>(0);
    private final @Nullable Object[] values;

    /** With {@code later}, the call runs on another thread after the caller has gone on. */
    StreamArguments(Submission work, @Nullable Object[] given, boolean later) {
        try {
            this.values = Values.mapAll(given, value -> switch (value) {
                case TensorView view -> place(work, view);
                case Tensor tensor -> prepare(tensor, later);
                case byte[] bytes -> later ? bytes.clone() : bytes;
                default -> Encoder.isValue(value) ? value : Encoder.converted(value);
            });
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    private static Placed place(Submission work, TensorView view) {
        TensorDescriptor descriptor = view.descriptor();
        long address = work.address(view.buffer(), descriptor.byteSize());
        return new Placed(address, TensorLayout.of(descriptor), TensorDevice.of(DeviceId.of(work.device())));
    }

    private Tensor prepare(Tensor tensor, boolean later) {
        if (tensor.unsafeStorage().isEmpty()) {
            if (later && !tensor.data().isAccessibleBy(ANOTHER_THREAD)) {
                throw new IllegalArgumentException(tensor + " is confined to one thread, and a stream runs on its own:"
                        + " use Tensor.allocate, a shared arena or a Buffer");
            }
            return tensor;
        }
        keep(tensor);
        // The caller may close it before the call runs, and a closed tensor cannot be passed.
        return later
                ? Tensor.unsafeOf(tensor.data(), tensor.byteOffset(), tensor.layout(), tensor.device(), () -> {})
                : tensor;
    }

    /** Keeps a tensor's memory until {@link #close}, also if the tensor is closed or forgotten before. */
    void keep(Tensor tensor) {
        Optional<Tensor.Storage> storage = tensor.unsafeStorage();
        storage.ifPresent(Tensor.Storage::acquire);
        keep(() -> {
            try {
                storage.ifPresent(Tensor.Storage::release);
            } finally {
                Reference.reachabilityFence(tensor);
            }
        });
    }

    /** Adds an action for when the work is done. */
    void keep(Runnable release) {
        kept.add(release);
    }

    boolean keepsAnything() {
        return !kept.isEmpty();
    }

    /** Calls a function that the caller keeps loaded. Unless its result is wanted, that is kept until {@link #close}. */
    @Nullable
    Object call(CallTarget target, boolean wanted) {
        try (Arena buffers = Arena.ofConfined()) {
            @Nullable
            Object[] arguments =
                    Values.mapAll(values, value -> value instanceof Placed placed ? placed.in(buffers) : value);
            Object result = DynamicCalls.call(target, arguments);
            if (!wanted) {
                if (result != null) {
                    keep(() -> Values.discard(result, arguments));
                }
                return null;
            }
            return Values.map(result, value -> value instanceof Tensor tensor ? returned(tensor, buffers) : value);
        }
    }

    private Tensor returned(Tensor tensor, Arena buffers) {
        if (tensor.unsafeStorage().isPresent()) {
            if (!tensor.device().isHost()) {
                keep(tensor);
            }
            return tensor;
        }
        boolean viewsBuffer = tensor.data().scope().equals(buffers.scope());
        return viewsBuffer && tensor.device().isHost() ? tensor.copy() : tensor;
    }

    @Override
    public void close() {
        kept.reversed().forEach(Runnable::run);
        kept.clear();
    }
}
