package org.backplane.ascend.hccl;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.CommEngine;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources.CommThread;
import org.backplane.ascend.HcclResources.EngineContext;

/** The threads and contexts of one communicator. */
final class Engines {
    private static final int MOST_THREADS = 40;

    /** One below what the library's field holds, since the fallback adds one. A release may allow far fewer. */
    private static final int MOST_NOTIFIES = 0xfffe;

    private final Comm comm;

    /** A handle may be a pointer, so the library gets only those that it gave out. */
    private final Set<CommThread> threads = new HashSet<>();

    Engines(Comm comm) {
        this.comm = comm;
    }

    private static void requireNotifies(int notifies) {
        if (notifies < 0 || notifies > MOST_NOTIFIES) {
            throw new IllegalArgumentException("there cannot be " + notifies + " notifies: pass 0 to " + MOST_NOTIFIES);
        }
    }

    private static void requireThreadCount(int count) {
        if (count < 1 || count > MOST_THREADS) {
            throw new IllegalArgumentException("one call cannot take " + count + " threads: pass 1 to " + MOST_THREADS);
        }
    }

    List<CommThread> acquireThreads(CommEngine engine, int[] notifies) {
        int code = HcommBinding.codeOf(engine);
        if (engine != CommEngine.CPU && engine != CommEngine.AICPU) {
            throw new IllegalArgumentException("threads cannot be acquired on " + engine + ": pass CPU or AICPU");
        }
        requireThreadCount(notifies.length);
        Arrays.stream(notifies).forEach(Engines::requireNotifies);
        String function = HcclFunction.THREAD_ACQUIRE_WITH_CONFIG.symbol();
        if (!comm.hcomm().supports(function) && comm.hcomm().supports("HcclThreadAcquire")) {
            return acquireAlike(engine == CommEngine.CPU ? CommEngine.CPU_TS : CommEngine.AICPU_TS, notifies);
        }
        HcommBinding.ThreadConfig[] configs = Arrays.stream(notifies)
                .mapToObj(HcommBinding.ThreadConfig::of)
                .toArray(HcommBinding.ThreadConfig[]::new);
        long[] handles = new long[notifies.length];
        comm.call(
                function,
                hcomm -> hcomm.HcclThreadAcquireWithConfig(
                        comm.handle(), code, handles.length, HcommBinding.THREAD_TYPE_TS, configs, handles));
        return giveOut(engine, handles, index -> notifies[index]);
    }

    /** The fallback of HCCL's own operators, which has one count for all threads. */
    private List<CommThread> acquireAlike(CommEngine engine, int[] notifies) {
        int each = Arrays.stream(notifies).max().orElseThrow() + 1;
        long[] handles = new long[notifies.length];
        try {
            comm.call(
                    "HcclThreadAcquire",
                    hcomm -> hcomm.HcclThreadAcquire(
                            comm.handle(), HcommBinding.codeOf(engine), handles.length, each, handles));
        } catch (NativeCallException e) {
            if (e.status() != HcclBinding.HCCL_E_UNAVAIL) {
                throw e;
            }
            throw HcclBinding.explained(
                    "HcclThreadAcquire",
                    e,
                    "%d threads with %d notifies each are more than is left, as CANN 8.5 and 9.0 have 64 notifies for all threads of a communicator: ask for fewer, or use a newer CANN"
                            .formatted(handles.length, each));
        }
        return giveOut(engine, handles, _ -> each);
    }

    List<CommThread> exportThreads(List<CommThread> given, CommEngine engine) {
        String function = HcclFunction.THREAD_EXPORT_TO_COMM_ENGINE.symbol();
        comm.hcomm().require(function);
        requireThreadCount(given.size());
        if (!threads.containsAll(given)) {
            throw new IllegalArgumentException("a thread is not this communicator's: pass those from acquireThreads");
        }
        long[] handles = given.stream().mapToLong(CommThread::unsafeHandle).toArray();
        long[] exported = new long[handles.length];
        comm.call(
                function,
                hcomm -> hcomm.HcclThreadExportToCommEngine(
                        comm.handle(), handles.length, handles, HcommBinding.codeOf(engine), exported));
        return giveOut(engine, exported, index -> given.get(index).notifies());
    }

    private List<CommThread> giveOut(CommEngine engine, long[] handles, IntUnaryOperator notifies) {
        List<CommThread> made = IntStream.range(0, handles.length)
                .mapToObj(index -> new CommThread(engine, notifies.applyAsInt(index), handles[index]))
                .toList();
        threads.addAll(made);
        return made;
    }

    EngineContext createContext(String tag, CommEngine engine, long bytes) {
        long[] address = new long[1];
        comm.call(
                "HcclEngineCtxCreate",
                hcomm -> hcomm.HcclEngineCtxCreate(comm.handle(), tag, HcommBinding.codeOf(engine), bytes, address));
        return new EngineContext(tag, engine, Comm.requireResult("HcclEngineCtxCreate", address[0]), bytes);
    }

    Optional<EngineContext> findContext(String tag, CommEngine engine) {
        long[] address = new long[1];
        long[] bytes = new long[1];
        try {
            comm.call(
                    "HcclEngineCtxGet",
                    hcomm -> hcomm.HcclEngineCtxGet(comm.handle(), tag, HcommBinding.codeOf(engine), address, bytes));
        } catch (NativeCallException e) {
            // The arguments are sound, so either status means that the pair is unknown.
            if (e.status() == HcclBinding.HCCL_E_NOT_FOUND || e.status() == HcclBinding.HCCL_E_PARA) {
                return Optional.empty();
            }
            throw e;
        }
        return Optional.of(new EngineContext(tag, engine, address[0], bytes[0]));
    }

    private EngineContext requireContext(String tag, CommEngine engine) {
        return findContext(tag, engine)
                .orElseThrow(() -> new IllegalArgumentException(
                        "there is no context '%s' on %s: call createContext first".formatted(tag, engine)));
    }

    void writeContext(String tag, CommEngine engine, long offset, byte[] data) {
        long size = requireContext(tag, engine).byteSize();
        if (offset < 0 || data.length > size - offset) {
            throw new IndexOutOfBoundsException(
                    "%d bytes at offset %d are not inside a context of %d bytes: write less, or make a larger one"
                            .formatted(data.length, offset, size));
        }
        if (data.length > 0) {
            comm.call(
                    "HcclEngineCtxCopy",
                    hcomm -> hcomm.HcclEngineCtxCopy(
                            comm.handle(), HcommBinding.codeOf(engine), tag, data, data.length, offset));
        }
    }

    void destroyContext(String tag, CommEngine engine) {
        String function = HcclFunction.ENGINE_CTX_DESTROY.symbol();
        comm.hcomm().require(function);
        requireContext(tag, engine);
        comm.call(function, hcomm -> hcomm.HcclEngineCtxDestroy(comm.handle(), tag, HcommBinding.codeOf(engine)));
    }
}
