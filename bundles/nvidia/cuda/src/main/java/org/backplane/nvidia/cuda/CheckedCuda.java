package org.backplane.nvidia.cuda;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.backplane.api.LibraryVersion;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.Addresses;
import org.backplane.device.spi.CheckedAccelerator;
import org.backplane.device.spi.DeviceDriver;
import org.backplane.device.spi.Holds;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.Graph;
import org.backplane.spi.Owner;

/** The {@link Cuda} contract. */
final class CheckedCuda implements Cuda {
    private final Owner owner;
    private final CheckedAccelerator accelerator;
    private final List<CudaDevice> devices;
    private final Statuses statuses;
    private final LibraryVersion version;

    CheckedCuda(
            Owner owner,
            CheckedAccelerator accelerator,
            List<CudaDevice> devices,
            Statuses statuses,
            LibraryVersion version) {
        this.owner = owner;
        this.accelerator = accelerator;
        this.devices = List.copyOf(devices);
        this.statuses = statuses;
        this.version = version;
    }

    private CudaDevice card(Device device) {
        return devices.get(accelerator.indexOf(device));
    }

    @Override
    public LibraryVersion driverVersion() {
        return version;
    }

    @Override
    public List<Device> devices() {
        return accelerator.devices();
    }

    @Override
    public Device device(int index) {
        return accelerator.device(index);
    }

    @Override
    public int architecture(Device device) {
        return card(device).architecture();
    }

    @Override
    public int attribute(Device device, int attribute) {
        return card(device).context().attribute(attribute);
    }

    @Override
    public Optional<String> errorName(int status) {
        return statuses.name(status);
    }

    @Override
    public Optional<String> errorString(int status) {
        return statuses.description(status);
    }

    @Override
    public CudaModule load(Device device, byte[] code) {
        PrimaryContext context = card(device).context();
        ModuleImage image = ModuleImage.of(code);
        return owner.own(CudaModule.class, self -> new LoadedModule(context, accelerator, device, image, self));
    }

    @Override
    public boolean canAccessPeer(Device device, Device peer) {
        return card(device).canAccess(card(peer));
    }

    @Override
    public void enablePeerAccess(Device device, Device peer) {
        if (!canAccessPeer(device, peer)) {
            throw new IllegalArgumentException(
                    "%s cannot access %s as a peer: ask canAccessPeer first, and move the data with copyPeer"
                            .formatted(device, peer));
        }
        card(peer).admit(card(device), device.index());
    }

    @Override
    public void copyPeer(Stream stream, Buffer from, Buffer to) {
        try (Submission work = Submission.on(stream, BACKEND)) {
            long bytes = from.byteSize();
            long source = work.peerAddress(from, bytes);
            long target = work.peerAddress(to, bytes);
            Addresses.requireApart(source, target, bytes);
            if (bytes == 0) {
                return;
            }
            CudaDevice card = card(work.device());
            // The peer function takes device memory alone, and cannot be captured. The plain one tells devices by
            // address.
            if (from.isPinned() || to.isPinned() || work.isRecorded()) {
                card.copy(work.stream(), kindOf(to), target, kindOf(from), source, bytes);
                return;
            }
            long sourceContext = card(from.device()).context().handle();
            long targetContext = card(to.device()).context().handle();
            MemoryBinding cuda = card.context().driver().memory();
            card.context()
                    .call(
                            "cuMemcpyPeerAsync",
                            () -> cuda.cuMemcpyPeerAsync(
                                    target, targetContext, source, sourceContext, bytes, work.stream()));
        }
    }

    private static DeviceDriver.Memory kindOf(Buffer buffer) {
        return buffer.isPinned() ? DeviceDriver.Memory.HOST : DeviceDriver.Memory.DEVICE;
    }

    @Override
    public Graph newGraph(Device device) {
        PrimaryContext context = card(device).context();
        GraphBinding cuda = context.driver().graphs();
        return owner.own(
                Graph.class,
                children -> CheckedGraph.root(
                        new GraphTree(owner, context, device, new Holds()),
                        children,
                        context.create("cuGraphCreate", graph -> cuda.cuGraphCreate(graph, 0))));
    }

    @Override
    public Graph capture(Device device, Consumer<Stream> work) {
        CudaDevice card = card(device);
        return owner.own(Graph.class, children -> {
            Holds uses = new Holds();
            try {
                long graph = record(card, stream -> accelerator.unsafeRecord(device.index(), stream, uses, work));
                return CheckedGraph.root(new GraphTree(owner, card.context(), device, uses), children, graph);
            } catch (RuntimeException | Error e) {
                uses.close();
                throw e;
            }
        });
    }

    /**
     * Captures on a stream of its own, so that no other caller's work can slip into the graph unheld. In the relaxed
     * mode the capture may end on another thread, and other threads go on allocating and waiting.
     */
    private static long record(CudaDevice card, LongConsumer work) {
        PrimaryContext context = card.context();
        GraphBinding cuda = context.driver().graphs();
        long stream = card.createStream();
        try {
            context.callBlocking(
                    "cuStreamBeginCapture",
                    () -> cuda.cuStreamBeginCapture(stream, GraphBinding.CU_STREAM_CAPTURE_MODE_RELAXED));
            try {
                work.accept(stream);
            } catch (RuntimeException | Error e) {
                long[] partial = new long[1];
                context.blocking(() -> cuda.cuStreamEndCapture(stream, partial) == StartBinding.CUDA_SUCCESS
                        && cuda.cuGraphDestroy(partial[0]) == StartBinding.CUDA_SUCCESS);
                throw e;
            }
            return context.create("cuStreamEndCapture", graph -> cuda.cuStreamEndCapture(stream, graph));
        } finally {
            context.blocking(() -> context.driver().devices().cuStreamDestroy(stream));
        }
    }
}
