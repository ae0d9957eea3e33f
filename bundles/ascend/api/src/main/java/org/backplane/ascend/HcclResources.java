package org.backplane.ascend;

import java.util.List;
import java.util.Optional;
import org.backplane.api.LiveObject;
import org.backplane.api.NativeCallException;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.collective.Communicator;
import org.backplane.device.Buffer;
import org.osgi.annotation.versioning.ConsumerType;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The resources of one HCCL communicator. It is thread-safe, and takes calls one at a time.
 *
 * <p>Whatever is acquired or registered here belongs to the communicator, and lasts until that is closed: closing this
 * view releases nothing. A returned {@link Buffer} shows the library's memory. Close it as any other, which frees
 * nothing; the communicator's end closes it too.
 *
 * <p>A tag has 1 to 255 bytes in UTF-8, and no NUL. A bad tag, or a thread or channel that this communicator did not
 * give out, is an {@link IllegalArgumentException}. Each method names the C function whose absence makes it throw
 * {@link UnsupportedFunctionException}. A function that the chip refuses, or accepts and does not perform, throws
 * {@link NativeCallException}.
 */
@LiveObject
@ProviderType
public interface HcclResources extends AutoCloseable {
    /** Answers a request of the device. */
    @ConsumerType
    @FunctionalInterface
    interface TaskHandler {
        /**
         * Runs on the library's polling thread, while the device waits. So it must not wait for the device. What it
         * throws is logged and becomes the communicator's {@linkplain Communicator#asyncError asynchronous error};
         * later requests are still served.
         *
         * @param data a copy of the request
         */
        void handle(byte[] data) throws Exception;
    }

    /**
     * Device memory of the communicator.
     *
     * @param created whether this call made it, so that the caller must fill it in
     */
    record Workspace(Buffer buffer, boolean created) {}

    /**
     * A task queue of an engine, which is not a thread of the host.
     *
     * @param notifies how many notifies it has at least
     */
    record CommThread(CommEngine engine, int notifies, long unsafeHandle) {}

    /** A connection to another rank. */
    record Channel(CommEngine engine, int peer, long unsafeHandle) {}

    /** Memory of another rank. The address is for this rank's kernels, and is valid until the communicator is closed. */
    record RemoteMemory(String tag, boolean onHost, long unsafeAddress, long byteSize) {}

    /** Memory that an engine keeps its state in. The address is invalid once the context is destroyed. */
    record EngineContext(String tag, CommEngine engine, long unsafeAddress, long byteSize) {}

    /** Returns this rank's staging buffer ({@code HcclGetHcclBuffer}). */
    Buffer stagingBuffer();

    /**
     * Returns a peer's staging buffer as this device sees it ({@code HcclGetRemoteIpcHcclBuf}). An operation on the AI
     * CPU, or a fused MC2 operator, must have linked the two ranks other than by RDMA. It is refused on Ascend 950
     * and its relatives, where the function never returns.
     */
    Buffer remoteStagingBuffer(int peer);

    /** Returns the workspace of this tag, made on first use ({@code HcclDevMemAcquire}). Its size cannot change. */
    Workspace workspace(String tag, long bytes);

    /**
     * Has the device's requests with this tag go to a handler ({@code HcclTaskRegister}). HCCL serves tasks only
     * for ranks that connect through the host's network adapter.
     *
     * @throws IllegalStateException if the tag has a handler, which the library would keep without a word
     */
    void registerTask(String tag, TaskHandler handler);

    /**
     * Removes a handler ({@code HcclTaskUnRegister}). A call of it that has begun goes on.
     *
     * @throws IllegalArgumentException if the tag has none
     */
    void unregisterTask(String tag);

    /**
     * Returns one thread for each count of notifies ({@code HcclThreadAcquireWithConfig}). The library may give the same
     * threads again.
     *
     * <p>Without that function it uses {@code HcclThreadAcquire} on the engine's task scheduler, {@code CPU_TS} or
     * {@code AICPU_TS}, and every thread gets one notify more than the largest count. The result says which it was.
     *
     * @param engine {@code CPU} or {@code AICPU}
     * @param notifies 1 to 40 counts, each from 0 to 65,534. CANN 8.5 and 9.0 have 64 for all threads together.
     */
    List<CommThread> acquireThreads(CommEngine engine, int... notifies);

    /** Returns 1 to 40 threads as another engine knows them ({@code HcclThreadExportToCommEngine}). */
    List<CommThread> exportThreads(List<CommThread> threads, CommEngine engine);

    /**
     * Registers a whole buffer, so that channels can offer it to peers ({@code HcclCommMemReg}). A pinned buffer
     * counts as host memory, and any other as the device's. The library cannot unregister it, so the memory is kept until
     * the communicator is closed, even if the buffer is closed first.
     */
    void registerMemory(String tag, Buffer buffer);

    /**
     * Connects to a peer, which must do the same ({@code HcclChannelAcquire}). It takes the nearest link in the rank graph
     * that the engine accepts. There is one channel for each engine and peer, which a later call returns again.
     *
     * @param notifies 0 to 64
     * @param memoryTags the registered memory to offer
     * @throws IllegalStateException if the channel exists with fewer notifies, or without some of that memory
     */
    Channel acquireChannel(CommEngine engine, int peer, int notifies, String... memoryTags);

    /** Returns what the peer has offered, with its staging buffer ({@code HcclChannelGetRemoteMems}). */
    List<RemoteMemory> remoteMemory(Channel channel);

    /** Makes a context ({@code HcclEngineCtxCreate}). */
    EngineContext createContext(String tag, CommEngine engine, long bytes);

    /** Returns a context, if there is one ({@code HcclEngineCtxGet}). */
    Optional<EngineContext> findContext(String tag, CommEngine engine);

    /**
     * Copies data into a context ({@code HcclEngineCtxCopy}).
     *
     * @throws IllegalArgumentException if there is no such context
     * @throws IndexOutOfBoundsException if the range is not inside it
     */
    void writeContext(String tag, CommEngine engine, long offset, byte[] data);

    /** Frees a context, which no queued work may use any more ({@code HcclEngineCtxDestroy}). */
    void destroyContext(String tag, CommEngine engine);

    @Override
    void close();
}
