package org.backplane.module.tvmffi.stream;

import java.util.ArrayList;
import java.util.List;
import org.backplane.device.Buffer;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.StreamResource;
import org.backplane.device.spi.Submission;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.DeviceMemory;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.call.LiveObjects;
import org.backplane.tensor.DeviceId;
import org.jspecify.annotations.Nullable;

/**
 * One call on a GPU's stream. The kernel returns while its work is still queued, so the library, the workspace and the
 * tensors are noted as in use by that stream.
 */
final class DeviceCall implements DeviceMemory {
    /** Something that queued work uses, as a live object, which a graph that is being captured can hold. */
    private record Use(PendingWork pendingWork, Runnable onClose) implements LiveObjects.QueuedCall, StreamResource {
        @Override
        public void close() {
            onClose.run();
        }
    }

    private record Workspace(long address, long bytes) {}

    private final CallTarget target;
    private final Engine engine;
    private final Submission work;
    private final StreamArguments arguments;
    private final TensorDevice device;
    private final List<Workspace> inUse = new ArrayList<>(0);
    private final List<Workspace> free = new ArrayList<>(0);

    DeviceCall(CallTarget target, Submission work, StreamArguments arguments) {
        this.target = target;
        this.engine = target.owner().engine();
        this.work = work;
        this.arguments = arguments;
        this.device = TensorDevice.of(DeviceId.of(work.device()));
    }

    /** Calls the function with the device and the stream current, and takes the arguments over. */
    @Nullable
    Object run(boolean wanted) {
        try {
            FfiRuntime runtime = engine.runtime("a stream");
            noteLibrary();
            return work.call(() -> runtime.withStream(device, work.stream(), () -> callServingMemory(wanted)));
        } finally {
            releaseWhenDone();
        }
    }

    private @Nullable Object callServingMemory(boolean wanted) {
        DeviceMemory outer = engine.queuedWork.serve(this);
        try {
            return arguments.call(target, wanted);
        } finally {
            engine.queuedWork.serve(outer);
        }
    }

    private void noteLibrary() {
        PendingWork pending = engine.queuedWork.of(target.owner());
        try (LiveObjects.QueuedCall use =
                target.owner().root().own(LiveObjects.QueuedCall.class, _ -> new Use(pending, () -> {}))) {
            work.use(use, Use.class);
        }
    }

    private void releaseWhenDone() {
        if (!arguments.keepsAnything()) {
            return;
        }
        PendingWork pending = new PendingWork();
        Runnable release = () -> engine.queuedWork.inBackground(() -> {
            pending.await();
            arguments.close();
        });
        // The submission holds it until it has noted the stream, and a graph until that is closed.
        try (LiveObjects.QueuedCall use =
                target.owner().root().own(LiveObjects.QueuedCall.class, _ -> new Use(pending, release))) {
            work.use(use, Use.class);
        }
    }

    @Override
    public TensorDevice device() {
        return device;
    }

    @Override
    public Block allocate(long bytes) {
        Buffer buffer = work.device().allocate(Math.max(1, bytes));
        return new Block(work.address(buffer, bytes), () -> engine.queuedWork.inBackground(buffer::close));
    }

    @Override
    public long allocateWorkspace(long bytes) {
        Workspace workspace =
                free.stream().filter(each -> each.bytes() >= bytes).findFirst().orElse(null);
        if (workspace == null) {
            Block block = allocate(bytes);
            arguments.keep(block.release());
            workspace = new Workspace(block.address(), bytes);
        }
        free.remove(workspace);
        inUse.add(workspace);
        return workspace.address();
    }

    @Override
    public void freeWorkspace(long address) {
        inUse.stream().filter(each -> each.address() == address).forEach(free::add);
        inUse.removeIf(each -> each.address() == address);
    }

    @Override
    public void keep(Tensor tensor) {
        arguments.keep(tensor);
    }
}
