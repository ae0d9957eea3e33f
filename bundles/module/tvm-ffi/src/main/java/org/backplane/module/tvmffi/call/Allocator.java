package org.backplane.module.tvmffi.call;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.concurrent.CompletableFuture;
import org.backplane.module.KernelException;
import org.backplane.module.Tensor;
import org.backplane.module.TensorAllocator;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.DlTensors;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.RuntimeApi;
import org.backplane.runtime.Ffm;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/** Serves {@code TVMFFIEnvTensorAlloc}, with a {@code DLManagedTensorVersioned} whose deleter is no Java code. */
public final class Allocator {
    public static final long ALIGNMENT = 64;

    // DLManagedTensorVersioned: the version, a context, the deleter, flags and the DLTensor
    private static final long VERSION = 1;
    private static final int DELETER = 16;
    private static final int DL_TENSOR = 32;
    private static final int SIZE = DL_TENSOR + Abi.TENSOR_SIZE;

    private static final MethodHandle SET_ERROR =
            Ffm.downcall(FunctionDescriptor.ofVoid(JAVA_LONG, ADDRESS, ADDRESS), false);

    private final Engine engine;
    private volatile @Nullable TensorAllocator custom;
    private volatile long installed;

    Allocator(Engine engine) {
        this.engine = engine;
    }

    public void use(@Nullable TensorAllocator allocator) {
        custom = allocator;
    }

    void install(RuntimeApi api) {
        installed = engine.libc.allocateTensor(this::serve).pointer().address();
        onANewThread(() -> api.setAllocator(installed, 1, 0));
    }

    boolean isAt(MemorySegment pointer) {
        return pointer.address() == installed;
    }

    /** Removes this allocator, unless a restart of the backend has installed its own while a long call delayed this. */
    void uninstall(RuntimeApi api) {
        onANewThread(() -> {
            if (api.getAllocator() == installed) {
                api.setAllocator(0, 1, 0);
            }
        });
    }

    /** The runtime also stores an allocator in the thread that sets it, where it would hide every later one. */
    private static void onANewThread(Runnable action) {
        CompletableFuture.runAsync(action, task -> DaemonThreads.start("tensor allocator", task))
                .join();
    }

    /** dlpack.h: an allocator reports a failure by calling {@code setError} exactly once. */
    private int serve(long prototype, long result, long errorContext, long setError) {
        try {
            allocate(prototype, result);
            return 0;
        } catch (Throwable thrown) {
            KernelException error = engine.errors.expect(thrown);
            try (Arena arena = Arena.ofConfined()) {
                SET_ERROR.invokeExact(
                        MemorySegment.ofAddress(setError),
                        errorContext,
                        arena.allocateFrom(error.kind()),
                        arena.allocateFrom(error.text()));
            } catch (Throwable e) {
                throw Ffm.unchecked(e);
            }
            return Abi.FAILED;
        }
    }

    private void allocate(long prototype, long result) {
        TensorLayout layout = TensorLayout.contiguous(DlTensors.typeOf(prototype), DlTensors.shapeOf(prototype));
        TensorDevice device = DlTensors.deviceOf(prototype);
        TensorAllocator allocator = custom;
        long managed;
        if (allocator != null) {
            managed = from(allocator, layout, device);
        } else if (device.equals(TensorDevice.CPU)) {
            managed = onTheHeap(prototype, layout);
        } else {
            managed = onTheStream(prototype, layout, device);
        }
        Memory.putLong(result, managed);
    }

    /** One block has the struct, the shape, the strides and the data, so that {@code free} is its deleter. */
    private long onTheHeap(long prototype, TensorLayout layout) {
        long managed = describe(prototype, layout, ALIGNMENT + aligned(layout.byteSize()), engine.free);
        Memory.putLong(managed + DL_TENSOR, aligned(managed + headerSize(layout)));
        return managed;
    }

    /** Takes the memory from the device whose stream the kernel was called on. */
    private long onTheStream(long prototype, TensorLayout layout, TensorDevice device) {
        DeviceMemory.Block block = engine.queuedWork
                .memoryOf(device)
                .orElseThrow(() -> new KernelException(
                        "RuntimeError", "no allocator serves " + device + ": call Modules.setAllocator"))
                .allocate(layout.byteSize());
        long managed = describe(prototype, layout, 0, markingDeleter());
        Memory.putLong(managed + DL_TENSOR, block.address());
        engine.deferredReleases.defer(managed, _ -> new DeferredReleases.Release() {
            @Override
            public boolean isDue() {
                return isDeleted(managed);
            }

            @Override
            public void run() {
                engine.libc.free(managed);
                block.release().run();
            }
        });
        return managed;
    }

    /** {@code time()} overwrites the word at its argument, so as the deleter it leaves a mark in the version. */
    private long markingDeleter() {
        long time = engine.libcAddress("time");
        return time != 0 ? time : engine.libcAddress("_time64"); // Its name in Microsoft's C runtime.
    }

    private static boolean isDeleted(long managed) {
        return Memory.getVolatile(managed) != VERSION;
    }

    private static long headerSize(TensorLayout layout) {
        return SIZE + 2L * Long.BYTES * layout.shape().rank();
    }

    /** Makes a block with the struct, the shape and the strides, and with room for data after them. */
    private long describe(long prototype, TensorLayout layout, long room, long deleter) {
        long axes = (long) Long.BYTES * layout.shape().rank();
        long managed = block(headerSize(layout) + room, deleter, prototype);
        Memory.at(managed + SIZE, axes)
                .copyFrom(MemorySegment.ofArray(layout.shape().toArray()));
        Memory.at(managed + SIZE + axes, axes)
                .copyFrom(MemorySegment.ofArray(layout.strides().toArray()));
        Memory.putLong(managed + DL_TENSOR + Abi.TENSOR_SHAPE, managed + SIZE);
        Memory.putLong(managed + DL_TENSOR + Abi.TENSOR_STRIDES, managed + SIZE + axes);
        Memory.putLong(managed + DL_TENSOR + Abi.TENSOR_OFFSET, 0);
        return managed;
    }

    private long from(TensorAllocator allocator, TensorLayout layout, TensorDevice device) {
        Tensor tensor = allocator.allocate(layout.type(), layout.shape(), device);
        if (!tensor.type().equals(layout.type())
                || !tensor.shape().equals(layout.shape())
                || !tensor.device().equals(device)
                || !tensor.layout().isContiguous()
                || !tensor.data().scope().isAlive()) {
            throw new IllegalStateException(
                    "the allocator returned %s, and the kernel needs an open, contiguous %s%s on %s"
                            .formatted(tensor, layout.type(), layout.shape(), device));
        }
        // No call holds this arena open, and the runtime copies the pointer to where it cannot be redirected.
        if (device.isHost() && !engine.tensors.canKeep(tensor)) {
            throw new IllegalStateException("the allocator returned memory that can be closed under the kernel:"
                    + " use Tensor.allocate, Arena.ofAuto or Arena.global");
        }
        engine.queuedWork.memoryOf(device).ifPresent(call -> call.keep(tensor));
        long managed = block(SIZE, markingDeleter(), tensor.unsafeAddress() + Abi.CELL);
        engine.tensors.lend(
                managed, tensor, managed + DL_TENSOR, () -> isDeleted(managed), () -> engine.libc.free(managed));
        return managed;
    }

    private long block(long size, long deleter, long dlTensor) {
        long managed = size < 0 ? 0 : engine.libc.malloc(size);
        if (managed == 0) {
            throw new KernelException("MemoryError", "there is no memory for a tensor of " + size + " bytes");
        }
        Memory.at(managed, SIZE).fill((byte) 0);
        Memory.putLong(managed, VERSION);
        Memory.putLong(managed + DELETER, deleter);
        Memory.at(managed + DL_TENSOR, Abi.TENSOR_SIZE).copyFrom(Memory.at(dlTensor, Abi.TENSOR_SIZE));
        return managed;
    }

    public static long aligned(long size) {
        return Math.ceilDiv(size, ALIGNMENT) * ALIGNMENT;
    }
}
