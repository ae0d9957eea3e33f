package org.backplane.ascend.hccl;

import org.backplane.api.NativeCallException;
import org.backplane.binding.Binding;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;
import org.jspecify.annotations.Nullable;

/** What the backend finds through {@code libhccl.so}: {@code hccl.h}, {@code hccl_comm.h} and a little of the runtime. */
@Binding
interface HcclBinding {
    int HCCL_ROOT_INFO_BYTES = 4108;

    // HcclResult
    int HCCL_SUCCESS = 0;
    int HCCL_E_PARA = 1;
    int HCCL_E_PTR = 2;
    int HCCL_E_NOT_SUPPORT = 5;
    int HCCL_E_NOT_FOUND = 6;
    int HCCL_E_UNAVAIL = 7;
    int HCCL_E_AGAIN = 20;

    // HcclReduceOp
    int HCCL_REDUCE_SUM = 0;
    int HCCL_REDUCE_PROD = 1;
    int HCCL_REDUCE_MAX = 2;
    int HCCL_REDUCE_MIN = 3;

    // HcclDataType
    int HCCL_DATA_TYPE_INT8 = 0;
    int HCCL_DATA_TYPE_INT16 = 1;
    int HCCL_DATA_TYPE_INT32 = 2;
    int HCCL_DATA_TYPE_FP16 = 3;
    int HCCL_DATA_TYPE_FP32 = 4;
    int HCCL_DATA_TYPE_INT64 = 5;
    int HCCL_DATA_TYPE_UINT64 = 6;
    int HCCL_DATA_TYPE_UINT8 = 7;
    int HCCL_DATA_TYPE_UINT16 = 8;
    int HCCL_DATA_TYPE_UINT32 = 9;
    int HCCL_DATA_TYPE_FP64 = 10;
    int HCCL_DATA_TYPE_BFP16 = 11;

    // HcclSendRecvType
    int HCCL_SEND = 0;
    int HCCL_RECV = 1;

    @Struct
    record HcclSendRecvItem(int sendRecvType, long buf, long count, int dataType, int remoteRank) {}

    @OptionalFunction
    int aclsysGetVersionStr(String packageName, @Out byte[] version);

    @Supports("aclsysGetVersionStr")
    boolean hasPackageVersions();

    @Nullable
    String aclGetRecentErrMsg();

    int aclrtGetDeviceCount(@Out int[] count);

    int aclrtGetCurrentContext(@Out long[] context);

    int aclrtSetCurrentContext(long context);

    @Nullable
    String HcclGetErrorString(int result);

    int HcclGetRootInfo(@Out byte[] root);

    int HcclCommInitRootInfo(int ranks, byte[] root, int rank, @Out long[] comm);

    int HcclCommDestroy(long comm);

    int HcclGetCommAsyncError(long comm, @Out int[] error);

    int HcclBarrier(long comm, long stream);

    int HcclAllReduce(long send, long receive, long count, int type, int op, long comm, long stream);

    int HcclBroadcast(long buffer, long count, int type, int root, long comm, long stream);

    int HcclReduce(long send, long receive, long count, int type, int op, int root, long comm, long stream);

    int HcclAllGather(long send, long receive, long count, int type, long comm, long stream);

    int HcclReduceScatter(long send, long receive, long count, int type, int op, long comm, long stream);

    int HcclAlltoAll(
            long send,
            long sendCount,
            int sendType,
            long receive,
            long receiveCount,
            int receiveType,
            long comm,
            long stream);

    int HcclSend(long buffer, long count, int type, int peer, long comm, long stream);

    int HcclRecv(long buffer, long count, int type, int peer, long comm, long stream);

    int HcclBatchSendRecv(HcclSendRecvItem[] items, int count, long comm, long stream);

    /** Call it on the thread that got the status, before any other function. */
    default void check(String function, int status) {
        if (status != HCCL_SUCCESS) {
            throw failure(function, status);
        }
    }

    /** Returns a failure again, with what is known of the cause of its status. */
    static NativeCallException explained(String function, NativeCallException failure, String cause) {
        NativeCallException explained = new NativeCallException(function, failure.status(), cause);
        explained.addSuppressed(failure);
        return explained;
    }

    default NativeCallException failure(String function, int status) {
        String detail = aclGetRecentErrMsg();
        String text = function.startsWith("acl") ? "AscendCL failed" : String.valueOf(HcclGetErrorString(status));
        return new NativeCallException(
                function, status, detail == null || detail.isBlank() ? text : text + "; " + detail.strip());
    }
}
