package org.backplane.device.spi;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.DeviceProperties;
import org.backplane.device.Event;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.device.spi.DeviceDriver.Memory;
import org.backplane.spi.BackendContext;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** The {@link Accelerator} of every provider: all checks and lifetimes, over one {@link DeviceDriver} for each device. */
public final class CheckedAccelerator implements Accelerator {

    private final Owner owner;
    private final List<DeviceAccess> accesses;

    /**
     * Makes the accelerator of a generation, during {@code open}. The backend must declare {@link Accelerator}.
     *
     * @param drivers by device index; at least one
     */
    public CheckedAccelerator(BackendContext context, String backend, List<? extends DeviceDriver> drivers) {
        Accelerator self = context.self(Accelerator.class);
        CallThreads threads = context.threads(CallThreads.UNLIMITED, 0);
        this.owner = context;
        this.accesses = IntStream.range(0, drivers.size())
                .mapToObj(index -> new DeviceAccess(new Device(self, backend, index), drivers.get(index), threads))
                .toList();
    }

    private DeviceAccess access(int device) {
        if (device < 0 || device >= accesses.size()) {
            throw new IllegalArgumentException("there is no device " + device + ": choose one of " + devices());
        }
        return accesses.get(device);
    }

    /**
     * Returns the index of a device that a caller has passed to this backend.
     *
     * @throws IllegalArgumentException if it is another backend's
     */
    public int indexOf(Device device) {
        if (!devices().contains(device)) {
            throw new IllegalArgumentException(device + " is not a device of this backend: choose one of " + devices());
        }
        return device.index();
    }

    @Override
    public List<Device> devices() {
        return accesses.stream().map(DeviceAccess::device).toList();
    }

    @Override
    public Device device(int index) {
        return access(index).device();
    }

    @Override
    public DeviceProperties properties(int device) {
        DeviceAccess access = access(device);
        return access.blocking(access.driver()::properties);
    }

    @Override
    public long freeMemory(int device) {
        DeviceAccess access = access(device);
        return access.blocking(access.driver()::freeMemory);
    }

    @Override
    public Buffer allocate(int device, long bytes) {
        DeviceAccess access = access(device);
        return owner.own(
                Buffer.class,
                slices -> DeviceBuffer.allocate(access, slices, Memory.DEVICE, DeviceBuffer.checkSize(bytes)));
    }

    @Override
    public PinnedBuffer allocatePinned(int device, long bytes) {
        DeviceAccess access = access(device);
        return owner.own(
                PinnedBuffer.class,
                slices -> DeviceBuffer.allocate(access, slices, Memory.HOST, DeviceBuffer.checkSize(bytes)));
    }

    @Override
    public Buffer unsafeAdoptBuffer(int device, long address, long bytes) {
        DeviceAccess access = access(device);
        if (address == 0 && bytes != 0) {
            throw new IllegalArgumentException("the address is NULL: pass that of the other library's memory");
        }
        return owner.own(
                Buffer.class, slices -> DeviceBuffer.adopt(access, slices, address, DeviceBuffer.checkSize(bytes)));
    }

    @Override
    public Stream newStream(int device) {
        DeviceAccess access = access(device);
        return owner.own(
                Stream.class,
                _ -> new DeviceStream(access, owner, access.blocking(access.driver()::createStream), true, null));
    }

    @Override
    public Stream unsafeAdoptStream(int device, long handle) {
        DeviceAccess access = access(device);
        return owner.own(Stream.class, _ -> new DeviceStream(access, owner, handle, false, null));
    }

    /**
     * Unsafe: runs work on a stream whose vendor records what is queued instead of running it. The stream refuses all
     * that would wait. It is closed on return, and nothing more can be queued on it then.
     *
     * @param uses gets a hold on everything that the recorded work uses
     */
    public void unsafeRecord(int device, long handle, Holds uses, Consumer<Stream> work) {
        DeviceAccess access = access(device);
        CompletableFuture<Boolean> released = new CompletableFuture<>();
        Stream stream = owner.own(
                Stream.class,
                _ -> new DeviceStream(access, owner, handle, false, new DeviceStream.Recording(uses, released)));
        try (stream) {
            work.accept(stream);
        } finally {
            released.join(); // Another thread may be in the middle of queuing.
        }
    }

    @Override
    public Event newEvent(int device) {
        DeviceAccess access = access(device);
        return owner.own(Event.class, _ -> new DeviceEvent(access));
    }

    @Override
    public <T extends @Nullable Object> T call(int device, Supplier<T> work) {
        return access(device).whileCurrent(work);
    }
}
