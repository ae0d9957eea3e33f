package org.backplane.nvidia.cuda;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.Holds;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.StreamResource;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.spi.Owner;

/** The checked executable graph. */
final class InstantiatedGraph implements ExecutableGraph, StreamResource {
    private final PrimaryContext context;
    private final GraphBinding cuda;
    private final Device device;
    private final long handle;
    private final Owner owner;
    private final Holds uses = new Holds();
    private final PendingWork pendingWork = new PendingWork();

    /** The driver does not lock a graph, not even for a launch. */
    private final Lock launching = new ReentrantLock();

    InstantiatedGraph(PrimaryContext context, Device device, long handle, Holds used, Owner owner) {
        this.context = context;
        this.cuda = context.driver().graphs();
        this.device = device;
        this.handle = handle;
        this.owner = owner;
        uses.addAll(used);
    }

    @Override
    public PendingWork pendingWork() {
        return pendingWork;
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public void launch(Stream stream) {
        try (Submission work = Submission.on(stream, device)) {
            if (work.isRecorded()) {
                throw new IllegalStateException("a launch of a graph cannot be captured: add the graph with addChild");
            }
            work.use(owner.self(ExecutableGraph.class), InstantiatedGraph.class);
            launching.lock();
            try {
                context.call("cuGraphLaunch", () -> cuda.cuGraphLaunch(handle, work.stream()));
            } finally {
                launching.unlock();
            }
        }
    }

    @Override
    public void close() {
        pendingWork.await();
        try (uses) {
            context.callBlocking("cuGraphExecDestroy", () -> cuda.cuGraphExecDestroy(handle));
        }
    }
}
