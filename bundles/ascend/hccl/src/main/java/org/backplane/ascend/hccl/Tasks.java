package org.backplane.ascend.hccl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ToIntFunction;
import org.backplane.api.BackplaneException;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources.TaskHandler;
import org.backplane.binding.Upcall;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;

/**
 * The Java handlers of one communicator.
 *
 * <p>The library neither locks nor waits when it removes a handler, so a function pointer stays valid until the
 * communicator is destroyed. There is one for each tag, which serves whichever handler the tag has.
 */
final class Tasks {
    private final Comm comm;
    private final Map<String, Upcall<HcommBinding.Task>> pointers = new HashMap<>();
    private final Map<String, TaskHandler> handlers = new ConcurrentHashMap<>();
    private final Set<Thread> handling = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable BackplaneException> failure = new AtomicReference<>();

    Tasks(Comm comm) {
        this.comm = comm;
    }

    void register(String tag, TaskHandler handler) {
        String function = HcclFunction.TASK_REGISTER.symbol();
        HcommBinding binding = comm.hcomm().require(function);
        if (handlers.putIfAbsent(tag, handler) != null) {
            throw new IllegalStateException("the tag '" + tag + "' has a handler: unregister that first");
        }
        try {
            Upcall<HcommBinding.Task> pointer =
                    pointers.computeIfAbsent(tag, _ -> binding.upcall((data, bytes) -> serve(tag, data, bytes)));
            call(function, hcomm -> hcomm.HcclTaskRegister(comm.handle(), tag, pointer));
        } catch (RuntimeException e) {
            handlers.remove(tag);
            throw e instanceof NativeCallException failed && lacksService(failed.status())
                    ? HcclBinding.explained(
                            function,
                            failed,
                            "this communicator has no task service: HCCL starts one only for ranks that connect through the host's network adapter")
                    : e;
        }
    }

    private static boolean lacksService(int status) {
        return status == HcclBinding.HCCL_E_NOT_FOUND || status == HcclBinding.HCCL_E_PTR;
    }

    /**
     * The task functions look the service up by the device that HCCL has noted for the thread, and note none themselves.
     * Destroying the null communicator notes it, and does nothing else.
     */
    private void call(String function, ToIntFunction<HcommBinding> call) {
        comm.call(function, hcomm -> {
            comm.hccl().HcclCommDestroy(0);
            return call.applyAsInt(hcomm);
        });
    }

    void unregister(String tag) {
        String function = HcclFunction.TASK_UNREGISTER.symbol();
        comm.hcomm().require(function);
        if (!handlers.containsKey(tag)) {
            throw new IllegalArgumentException(
                    "the tag '" + tag + "' has no handler: pass one of " + handlers.keySet());
        }
        call(function, hcomm -> hcomm.HcclTaskUnRegister(comm.handle(), tag));
        handlers.remove(tag);
    }

    /** Always reports success, since anything else ends the library's service for every tag. */
    private int serve(String tag, long data, int bytes) {
        handling.add(Thread.currentThread());
        try {
            TaskHandler handler = handlers.get(tag);
            if (handler != null) {
                handler.handle(Ffm.unsafeSegment(data, data == 0 ? 0 : bytes, Arena.global())
                        .toArray(JAVA_BYTE));
            }
        } catch (Throwable e) {
            BackplaneException error =
                    new BackplaneException("the handler of the HCCL task '" + tag + "' threw " + e, e);
            failure.compareAndSet(null, error);
            Log.get().log(Level.WARNING, error.getMessage(), e);
        } finally {
            handling.remove(Thread.currentThread());
        }
        return HcclBinding.HCCL_SUCCESS;
    }

    boolean isHandlerThread() {
        return handling.contains(Thread.currentThread());
    }

    /** Returns the first failure of a handler. */
    Optional<BackplaneException> failure() {
        return Optional.ofNullable(failure.get());
    }

    /** Lets no handler begin any more. */
    void silence() {
        handlers.clear();
        pointers.values().forEach(Upcall::close);
    }

    /** Frees the pointers of a destroyed communicator, unless the library has left a handler running. */
    void free() {
        if (handling.isEmpty()) {
            pointers.values().forEach(Upcall::unsafeFree);
        }
    }
}
