package org.backplane.device;

import java.util.List;
import java.util.function.Supplier;
import org.backplane.api.Contract;
import org.backplane.api.NativeCallException;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The devices of one vendor, or the host's processor where there are none. It is thread-safe.
 *
 * <p>Every method works on any thread, virtual ones too: there is no current device. Most programs take a
 * {@link #device} and use its methods, which are those here with the index filled in. An index that names no device is
 * an {@link IllegalArgumentException}, and a failure of the vendor's library a {@link NativeCallException}.
 */
@Contract(stateful = true)
@ProviderType
public interface Accelerator {
    /** Returns the devices by index. There is at least one. */
    List<Device> devices();

    Device device(int index);

    /** See {@link Device#properties}. */
    DeviceProperties properties(int device);

    /** See {@link Device#freeMemory}. */
    long freeMemory(int device);

    /** See {@link Device#allocate}. */
    Buffer allocate(int device, long bytes);

    /** See {@link Device#allocatePinned}. */
    PinnedBuffer allocatePinned(int device, long bytes);

    /** See {@link Device#newStream}. */
    Stream newStream(int device);

    /** See {@link Device#newEvent}. */
    Event newEvent(int device);

    /** See {@link Device#call}. */
    <T extends @Nullable Object> T call(int device, Supplier<T> work);

    /** See {@link Device#unsafeAdoptBuffer}. */
    Buffer unsafeAdoptBuffer(int device, long address, long bytes);

    /** See {@link Device#unsafeAdoptStream}. */
    Stream unsafeAdoptStream(int device, long handle);
}
