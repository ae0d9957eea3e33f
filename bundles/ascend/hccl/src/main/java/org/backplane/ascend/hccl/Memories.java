package org.backplane.ascend.hccl;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources.Workspace;
import org.backplane.device.Buffer;
import org.backplane.device.spi.Addresses;
import org.backplane.device.spi.Holds;

/** The memory that a communicator lends to callers, and that callers lend to it. */
final class Memories {
    private record Range(long address, long bytes) {
        boolean contains(long other) {
            return other >= address && other - address < bytes;
        }
    }

    private record Loan(Buffer buffer, CompletableFuture<Boolean> returned) {}

    private final Comm comm;
    private final Chip chip;

    /** Callers get slices of these, so that closing them all ends every view. */
    private final Map<Range, Loan> lent = new HashMap<>();

    private final Map<String, Long> registered = new HashMap<>();
    private final Holds kept = new Holds();

    Memories(Comm comm, Chip chip) {
        this.comm = comm;
        this.chip = chip;
    }

    private Buffer view(String function, long address, long bytes) {
        Comm.requireResult(function, address);
        comm.calls().lendMemory();
        return lent.computeIfAbsent(new Range(address, bytes), this::lend)
                .buffer()
                .slice(0, bytes);
    }

    private Loan lend(Range range) {
        CompletableFuture<Boolean> returned = new CompletableFuture<>();
        return new Loan(
                Addresses.unsafeLend(comm.device(), range.address(), range.bytes(), () -> returned.complete(true)),
                returned);
    }

    Buffer stagingBuffer() {
        long[] address = new long[1];
        long[] bytes = new long[1];
        comm.call("HcclGetHcclBuffer", hcomm -> hcomm.HcclGetHcclBuffer(comm.handle(), address, bytes));
        return view("HcclGetHcclBuffer", address[0], bytes[0]);
    }

    Buffer remoteStagingBuffer(int peer) {
        String function = HcclFunction.GET_REMOTE_IPC_HCCL_BUF.symbol();
        comm.hcomm().require(function);
        if (chip.newPath()) {
            // There the entry point calls itself until the stack overflows.
            throw new NativeCallException(
                    function, HcclBinding.HCCL_E_NOT_SUPPORT, chip.name() + " lacks it: use a channel's remote memory");
        }
        long[] address = new long[1];
        long[] bytes = new long[1];
        try {
            comm.call(function, hcomm -> hcomm.HcclGetRemoteIpcHcclBuf(comm.handle(), peer, address, bytes));
        } catch (NativeCallException e) {
            if (e.status() != HcclBinding.HCCL_E_PARA && e.status() != HcclBinding.HCCL_E_PTR) {
                throw e;
            }
            throw HcclBinding.explained(
                    function,
                    e,
                    "HCCL has not mapped the buffer of rank " + peer
                            + ": first run an operation with it on the AI CPU (HCCL_OP_EXPANSION_MODE=AI_CPU) or a fused MC2 operator, over a link that is not RDMA");
        }
        return view(function, address[0], bytes[0]);
    }

    Workspace workspace(String tag, long bytes) {
        long[] address = new long[1];
        byte[] created = new byte[1];
        String function = HcclFunction.DEV_MEM_ACQUIRE.symbol();
        comm.call(function, hcomm -> hcomm.HcclDevMemAcquire(comm.handle(), tag, new long[] {bytes}, address, created));
        return new Workspace(view(function, address[0], bytes), created[0] != 0);
    }

    void register(String tag, Buffer buffer) {
        String function = HcclFunction.COMM_MEM_REG.symbol();
        comm.hcomm().require(function);
        if (registered.containsKey(tag)) {
            throw new IllegalArgumentException("memory is registered as '" + tag + "' already: choose another tag");
        }
        try (Holds holds = new Holds()) {
            long bytes = buffer.byteSize();
            long address = Addresses.of(buffer, bytes, comm.device(), holds);
            if (bytes == 0) {
                throw new IllegalArgumentException("an empty buffer cannot be registered: pass one of 1 byte or more");
            }
            int type = buffer.isPinned() ? HcommBinding.COMM_MEM_TYPE_HOST : HcommBinding.COMM_MEM_TYPE_DEVICE;
            HcommBinding.CommMem memory = new HcommBinding.CommMem(type, address, bytes);
            long[] handle = new long[1];
            comm.call(function, hcomm -> hcomm.HcclCommMemReg(comm.handle(), tag, memory, handle));
            Comm.requireResult(function, handle[0]);
            // The communicator's own memory lasts as long anyway, and a hold on it would put off the end for ever.
            if (type == HcommBinding.COMM_MEM_TYPE_HOST
                    || lent.keySet().stream().noneMatch(own -> own.contains(address))) {
                kept.addAll(holds);
            }
            registered.put(tag, handle[0]);
        }
    }

    long handleOf(String tag) {
        Long handle = registered.get(tag);
        if (handle == null) {
            throw new IllegalArgumentException("no memory is registered as '" + tag + "': call registerMemory first");
        }
        return handle;
    }

    /**
     * Waits for the queued work that uses the library's memory, and refuses more. The result completes when nothing holds
     * that memory any more, as a running copy or another communicator may.
     */
    CompletableFuture<?> closeViews() {
        lent.values().forEach(loan -> loan.buffer().close());
        return CompletableFuture.allOf(
                lent.values().stream().map(Loan::returned).toArray(CompletableFuture<?>[]::new));
    }

    void releaseRegistered() {
        kept.close();
    }
}
