package org.backplane.ascend.hccl;

import java.lang.foreign.MemorySegment;
import org.backplane.ascend.CommEngine;
import org.backplane.binding.Binding;
import org.backplane.binding.ByPointer;
import org.backplane.binding.Callback;
import org.backplane.binding.Length;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Upcall;

/**
 * The resource functions of {@code libhcomm.so}, from {@code hccl_res.h}, {@code hccl_res_expt.h},
 * {@code hccl_channel.h} and {@code hccl_rank_graph.h}.
 */
@Binding
interface HcommBinding {
    int HCCL_RES_TAG_MAX_LEN = 255;
    int HCOMM_THREAD_CONFIG_MAGIC_WORD = 0x0f0f0f2f;
    int HCOMM_THREAD_CONFIG_VERSION = 1;
    int THREAD_TYPE_TS = 0;

    // CommMemType
    int COMM_MEM_TYPE_DEVICE = 0;
    int COMM_MEM_TYPE_HOST = 1;

    // CommEngine
    int COMM_ENGINE_CPU = 0;
    int COMM_ENGINE_CPU_TS = 1;
    int COMM_ENGINE_AICPU = 2;
    int COMM_ENGINE_AICPU_TS = 3;
    int COMM_ENGINE_AIV = 4;
    int COMM_ENGINE_CCU = 5;

    @Struct
    record CommAbiHeader(int version, int magicWord, int size, int reserved) {}

    @Struct
    @SuppressWarnings("ArrayRecordComponent")
    record ThreadConfig(
            CommAbiHeader header,
            short notifyNumPerThread,
            @Length(RESERVED) byte[] reserved) {
        private static final int RESERVED = 14;
        private static final int BYTES = 32;

        /** Does as the header's {@code ThreadConfigInit}, which is inline there and so in no library. */
        static ThreadConfig of(int notifies) {
            CommAbiHeader header =
                    new CommAbiHeader(HCOMM_THREAD_CONFIG_VERSION, HCOMM_THREAD_CONFIG_MAGIC_WORD, BYTES, 0);
            return new ThreadConfig(header, (short) notifies, new byte[RESERVED]);
        }
    }

    @Struct
    record CommMem(int type, long addr, long size) {}

    /** Its failure value is 0 too, since any other ends the library's service for every tag. */
    @Callback
    interface Task {
        int run(long data, int bytes);
    }

    Upcall<Task> upcall(Task task);

    @OptionalFunction
    int HcclGetRemoteIpcHcclBuf(long comm, long peer, @Out long[] address, @Out long[] bytes);

    @OptionalFunction
    int HcclTaskRegister(long comm, String tag, Upcall<Task> task);

    @OptionalFunction
    int HcclTaskUnRegister(long comm, String tag);

    /** The size is an input. Not every chip takes NULL for the tag or the flag, whatever the header says. */
    @OptionalFunction
    int HcclDevMemAcquire(long comm, String tag, long[] bytes, @Out long[] address, @Out byte[] created);

    @OptionalFunction
    int HcclThreadExportToCommEngine(long comm, int count, long[] threads, int engine, @Out long[] exported);

    @OptionalFunction
    int HcclChannelGetRemoteMems(long comm, long channel, @Out int[] count, @Out long[] memories, @Out long[] tags);

    @OptionalFunction
    int HcclCommMemReg(long comm, String tag, @ByPointer CommMem memory, @Out long[] handle);

    @OptionalFunction
    int HcclEngineCtxDestroy(long comm, String tag, int engine);

    @OptionalFunction
    int HcclThreadAcquireWithConfig(
            long comm, int engine, int count, int type, ThreadConfig[] configs, @Out long[] threads);

    // The companions, without which those nine have nothing to work on.

    @OptionalFunction
    int HcclThreadAcquire(long comm, int engine, int count, int notifies, @Out long[] threads);

    @OptionalFunction
    int HcclGetHcclBuffer(long comm, @Out long[] address, @Out long[] bytes);

    @OptionalFunction
    int HcclEngineCtxCreate(long comm, String tag, int engine, long bytes, @Out long[] address);

    @OptionalFunction
    int HcclEngineCtxGet(long comm, String tag, int engine, @Out long[] address, @Out long[] bytes);

    @OptionalFunction
    int HcclEngineCtxCopy(long comm, int engine, String tag, byte[] data, long bytes, long offset);

    @OptionalFunction
    int HcclRankGraphGetLayers(long comm, @Out long[] layers, @Out int[] count);

    @OptionalFunction
    int HcclRankGraphGetLinks(long comm, int layer, int from, int to, @Out long[] links, @Out int[] count);

    @OptionalFunction
    int HcclChannelAcquire(long comm, int engine, MemorySegment descriptions, int count, @Out long[] channels);

    static int codeOf(CommEngine engine) {
        return switch (engine) {
            case CPU -> COMM_ENGINE_CPU;
            case CPU_TS -> COMM_ENGINE_CPU_TS;
            case AICPU -> COMM_ENGINE_AICPU;
            case AICPU_TS -> COMM_ENGINE_AICPU_TS;
            case AIV -> COMM_ENGINE_AIV;
            case CCU -> COMM_ENGINE_CCU;
        };
    }
}
