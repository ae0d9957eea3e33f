package org.backplane.module;

import org.backplane.device.Stream;
import org.backplane.tensor.TensorView;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/** A function in native code. It is thread-safe, and may be closed during a call, which then runs to its end. */
@ProviderType
public interface KernelFunction extends PackedFunction, AutoCloseable {
    FunctionInfo info();

    /**
     * Calls it on this thread. Close the tensors, functions and objects in the result: each keeps its library loaded.
     *
     * @throws KernelException if it reports an error
     * @throws IllegalArgumentException if an argument has no counterpart in TVM-FFI
     * @throws IllegalStateException if this function or an argument is closed
     */
    @Override
    @Nullable
    Object call(@Nullable Object... arguments);

    /**
     * Queues a call on a stream, in order with that stream's other work, and drops its result. An argument may be a
     * {@link TensorView} of a buffer on the stream's device. The buffers and the library last until the work is done.
     *
     * <p>On a GPU the function runs now, with the stream as the current one, and queues its own work. On {@code host} it
     * runs later, on the stream's thread, and the stream's next wait throws its error.
     *
     * @throws IllegalArgumentException if a buffer belongs to another device
     * @throws IllegalStateException if this function, the stream or a buffer is closed
     */
    default void launch(Stream stream, @Nullable Object... arguments) {
        throw new UnsupportedOperationException(getClass().getName() + " cannot run on a stream");
    }

    /**
     * As {@link #launch}, and returns the result. On {@code host} that waits for the stream's earlier work. On a GPU, the
     * work that fills a returned tensor may still be queued.
     */
    default @Nullable Object callOn(Stream stream, @Nullable Object... arguments) {
        throw new UnsupportedOperationException(getClass().getName() + " cannot run on a stream");
    }

    /**
     * Implements an interface that has one abstract method, as {@link KernelModule#bind} does, until this is closed.
     *
     * @throws IllegalArgumentException if the metadata contradicts the method
     */
    <T> T as(Class<T> type);

    @Override
    void close();
}
