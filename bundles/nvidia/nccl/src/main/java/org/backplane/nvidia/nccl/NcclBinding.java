package org.backplane.nvidia.nccl;

import java.lang.foreign.MemorySegment;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.binding.Binding;
import org.backplane.binding.ByPointer;
import org.backplane.binding.ByValue;
import org.backplane.binding.Length;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.VersionSource;
import org.jspecify.annotations.Nullable;

/** The part of {@code nccl.h} that the backend uses. */
@Binding
interface NcclBinding {
    int NCCL_UNIQUE_ID_BYTES = 128;
    int NCCL_CONFIG_UNDEF_INT = Integer.MIN_VALUE;

    // ncclResult_t
    int ncclSuccess = 0;
    int ncclInProgress = 7;

    // ncclRedOp_t
    int ncclSum = 0;
    int ncclProd = 1;
    int ncclMax = 2;
    int ncclMin = 3;
    int ncclAvg = 4;

    // ncclDataType_t
    int ncclInt8 = 0;
    int ncclUint8 = 1;
    int ncclInt32 = 2;
    int ncclUint32 = 3;
    int ncclInt64 = 4;
    int ncclUint64 = 5;
    int ncclFloat16 = 6;
    int ncclFloat32 = 7;
    int ncclFloat64 = 8;
    int ncclBfloat16 = 9;
    int ncclFloat8e4m3 = 10;
    int ncclFloat8e5m2 = 11;

    @Struct
    @SuppressWarnings("ArrayRecordComponent")
    record ncclUniqueId(@Length(NCCL_UNIQUE_ID_BYTES) byte[] internal) {}

    /** As in NCCL 2.28. Other releases go by its size and version, and read the fields that both sides know. */
    @Struct
    record ncclConfig_t(
            long size,
            int magic,
            int version,
            int blocking,
            int cgaClusterSize,
            int minCTAs,
            int maxCTAs,
            MemorySegment netName,
            int splitShare,
            int trafficClass,
            MemorySegment commName,
            int collnetEnable,
            int CTAPolicy,
            int shrinkShare,
            int nvlsCTAs,
            int nChannelsPerNetPeer,
            int nvlinkCentricSched) {
        private static final long BYTES = 80;
        private static final int MAGIC = 0xcafebeef;
        private static final int VERSION = 22800;

        /** Returns the header's {@code NCCL_CONFIG_INITIALIZER}, with {@code blocking} off. */
        static ncclConfig_t nonBlocking() {
            int unset = NCCL_CONFIG_UNDEF_INT;
            MemorySegment none = MemorySegment.NULL;
            return new ncclConfig_t(
                    BYTES, MAGIC, VERSION, 0, unset, unset, unset, none, unset, unset, none, unset, unset, unset, unset,
                    unset, unset);
        }
    }

    int ncclGetVersion(@Out int[] version);

    String ncclGetErrorString(int result);

    @Nullable
    String ncclGetLastError(long comm);

    int ncclGetUniqueId(@Out byte[] id);

    int ncclCommInitRankConfig(
            @Out long[] comm, int ranks, @ByValue ncclUniqueId id, int rank, @ByPointer ncclConfig_t config);

    int ncclCommGetAsyncError(long comm, @Out int[] state);

    int ncclCommFinalize(long comm);

    int ncclCommDestroy(long comm);

    int ncclCommAbort(long comm);

    int ncclAllReduce(long send, long receive, long count, int type, int op, long comm, long stream);

    int ncclBroadcast(long send, long receive, long count, int type, int root, long comm, long stream);

    int ncclReduce(long send, long receive, long count, int type, int op, int root, long comm, long stream);

    int ncclAllGather(long send, long receive, long count, int type, long comm, long stream);

    int ncclReduceScatter(long send, long receive, long count, int type, int op, long comm, long stream);

    int ncclSend(long send, long count, int type, int peer, long comm, long stream);

    int ncclRecv(long receive, long count, int type, int peer, long comm, long stream);

    int ncclGroupStart();

    int ncclGroupEnd();

    @VersionSource
    default LibraryVersion version() {
        int[] code = new int[1];
        check("ncclGetVersion", ncclGetVersion(code));
        return new LibraryVersion(code[0] / 10_000 + "." + code[0] / 100 % 100 + "." + code[0] % 100);
    }

    /** Returns how a communicator's latest call has ended, or that it goes on. */
    default int stateOf(long comm) {
        int[] state = new int[1];
        int status = ncclCommGetAsyncError(comm, state);
        return status == ncclSuccess ? state[0] : status;
    }

    /** Throws unless the call has succeeded, or goes on in the background. */
    default void check(String function, int status) {
        if (status != ncclSuccess && status != ncclInProgress) {
            throw failure(function, status);
        }
    }

    default NativeCallException failure(String function, int status) {
        String detail = ncclGetLastError(0); // It ignores its argument, and gives the process's latest warning.
        String text = ncclGetErrorString(status);
        return new NativeCallException(
                function,
                status,
                detail == null || detail.isBlank() ? text : text + "; last warning: " + detail.strip());
    }
}
