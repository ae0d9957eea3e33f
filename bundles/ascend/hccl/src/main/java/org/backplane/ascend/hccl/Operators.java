package org.backplane.ascend.hccl;

import java.util.List;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.spi.Operation;

/** Queues checked operations with the operators of {@code libhccl.so}. */
record Operators(Comm comm, Chip chip) {
    /** {@code HcclGroupStart} is missing before CANN 9, and cannot mix kinds, so only the transfers go as one call. */
    void enqueueGroup(long stream, List<Operation> operations) {
        List<Operation> transfers =
                operations.stream().filter(Operation::isPointToPoint).toList();
        operations.stream().filter(each -> !each.isPointToPoint()).forEach(each -> enqueue(stream, each));
        if (transfers.size() == 1) {
            enqueue(stream, transfers.getFirst());
        } else if (!transfers.isEmpty()) {
            HcclBinding.HcclSendRecvItem[] items =
                    transfers.stream().map(this::itemOf).toArray(HcclBinding.HcclSendRecvItem[]::new);
            comm.connect(
                    "HcclBatchSendRecv", hccl -> hccl.HcclBatchSendRecv(items, items.length, comm.handle(), stream));
        }
    }

    private HcclBinding.HcclSendRecvItem itemOf(Operation transfer) {
        return new HcclBinding.HcclSendRecvItem(
                transfer.kind() == Operation.Kind.SEND ? HcclBinding.HCCL_SEND : HcclBinding.HCCL_RECV,
                transfer.send(),
                transfer.count(),
                codeOf(chip.carrierOf(transfer.type())),
                transfer.rank());
    }

    void enqueue(long stream, Operation operation) {
        long handle = comm.handle();
        long from = operation.send();
        long to = operation.receive();
        long count = operation.count();
        int type = codeOf(chip.carrierOf(operation.type()));
        int op = codeOf(operation.reduction());
        int other = operation.rank();
        switch (operation.kind()) {
            case ALL_REDUCE ->
                comm.connect("HcclAllReduce", hccl -> hccl.HcclAllReduce(from, to, count, type, op, handle, stream));
            case BROADCAST ->
                comm.connect("HcclBroadcast", hccl -> hccl.HcclBroadcast(to, count, type, other, handle, stream));
            case REDUCE ->
                comm.connect("HcclReduce", hccl -> hccl.HcclReduce(from, to, count, type, op, other, handle, stream));
            case ALL_GATHER ->
                comm.connect("HcclAllGather", hccl -> hccl.HcclAllGather(from, to, count, type, handle, stream));
            case REDUCE_SCATTER ->
                comm.connect(
                        "HcclReduceScatter", hccl -> hccl.HcclReduceScatter(from, to, count, type, op, handle, stream));
            case ALL_TO_ALL ->
                comm.connect(
                        "HcclAlltoAll", hccl -> hccl.HcclAlltoAll(from, count, type, to, count, type, handle, stream));
            case SEND -> comm.connect("HcclSend", hccl -> hccl.HcclSend(from, count, type, other, handle, stream));
            case RECEIVE -> comm.connect("HcclRecv", hccl -> hccl.HcclRecv(to, count, type, other, handle, stream));
            case BARRIER -> comm.connect("HcclBarrier", hccl -> hccl.HcclBarrier(handle, stream));
        }
    }

    private static int codeOf(Reduction reduction) {
        return switch (reduction) {
            case SUM -> HcclBinding.HCCL_REDUCE_SUM;
            case PRODUCT -> HcclBinding.HCCL_REDUCE_PROD;
            case MAX -> HcclBinding.HCCL_REDUCE_MAX;
            case MIN -> HcclBinding.HCCL_REDUCE_MIN;
            case AVERAGE -> throw new IllegalArgumentException("HCCL has no average");
        };
    }

    private static int codeOf(DataType type) {
        return switch (type) {
            case INT8 -> HcclBinding.HCCL_DATA_TYPE_INT8;
            case UINT8 -> HcclBinding.HCCL_DATA_TYPE_UINT8;
            case INT16 -> HcclBinding.HCCL_DATA_TYPE_INT16;
            case UINT16 -> HcclBinding.HCCL_DATA_TYPE_UINT16;
            case INT32 -> HcclBinding.HCCL_DATA_TYPE_INT32;
            case UINT32 -> HcclBinding.HCCL_DATA_TYPE_UINT32;
            case INT64 -> HcclBinding.HCCL_DATA_TYPE_INT64;
            case UINT64 -> HcclBinding.HCCL_DATA_TYPE_UINT64;
            case FLOAT16 -> HcclBinding.HCCL_DATA_TYPE_FP16;
            case BFLOAT16 -> HcclBinding.HCCL_DATA_TYPE_BFP16;
            case FLOAT32 -> HcclBinding.HCCL_DATA_TYPE_FP32;
            case FLOAT64 -> HcclBinding.HCCL_DATA_TYPE_FP64;
            case FLOAT8_E4M3, FLOAT8_E5M2 -> throw new IllegalArgumentException("HCCL reduces no " + type);
        };
    }
}
