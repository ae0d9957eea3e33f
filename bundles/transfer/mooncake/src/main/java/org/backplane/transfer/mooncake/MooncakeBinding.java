package org.backplane.transfer.mooncake;

import java.lang.foreign.MemorySegment;
import org.backplane.binding.Binding;
import org.backplane.binding.ByValue;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;

/** The functions of {@code transfer_engine_c.h} that the backend uses. */
@Binding
interface MooncakeBinding {
    long INVALID_BATCH = -1;

    int OPCODE_READ = 0;
    int OPCODE_WRITE = 1;

    int STATUS_WAITING = 0;
    int STATUS_PENDING = 1;
    int STATUS_COMPLETED = 4;
    int STATUS_TIMEOUT = 5;

    /** {@code transfer_request} */
    @Struct
    record Request(int opcode, MemorySegment source, int targetId, long targetOffset, long length) {}

    /** {@code transfer_status} */
    @Struct
    record Status(int status, long transferredBytes) {}

    /** {@code notify_msg} */
    @Struct
    record Message(MemorySegment name, MemorySegment msg) {}

    MemorySegment createTransferEngine(String metadata, String localName, String host, long port, int autoDiscover);

    void destroyTransferEngine(MemorySegment engine);

    MemorySegment installTransport(MemorySegment engine, String protocol, MemorySegment arguments);

    int getLocalIpAndPort(MemorySegment engine, @Out byte[] text, long bytes);

    int registerLocalMemory(MemorySegment engine, MemorySegment address, long bytes, String location, int remote);

    int unregisterLocalMemory(MemorySegment engine, MemorySegment address);

    int openSegmentNoCache(MemorySegment engine, String name);

    /** Despite its name, it forgets any segment. {@code closeSegment} does nothing. */
    int removeLocalSegment(MemorySegment engine, String name);

    long allocateBatchID(MemorySegment engine, long size);

    int submitTransfer(MemorySegment engine, long batch, Request[] requests, long count);

    int getTransferStatus(MemorySegment engine, long batch, long task, @Out Status[] status);

    int freeBatchID(MemorySegment engine, long batch);

    int genNotifyInEngine(MemorySegment engine, long segment, @ByValue Message message);

    MemorySegment getNotifsFromEngine(MemorySegment engine, @Out int[] count);

    int freeNotifsMsgBuf(MemorySegment messages, int count);
}
