package org.backplane.ascend;

import org.backplane.api.Requirement;

/** The optional functions of {@code libhcomm.so}. */
public enum HcclFunction {
    GET_REMOTE_IPC_HCCL_BUF("HcclGetRemoteIpcHcclBuf"),
    TASK_REGISTER("HcclTaskRegister"),
    TASK_UNREGISTER("HcclTaskUnRegister"),
    DEV_MEM_ACQUIRE("HcclDevMemAcquire"),
    THREAD_EXPORT_TO_COMM_ENGINE("HcclThreadExportToCommEngine"),
    CHANNEL_GET_REMOTE_MEMS("HcclChannelGetRemoteMems"),
    COMM_MEM_REG("HcclCommMemReg"),
    ENGINE_CTX_DESTROY("HcclEngineCtxDestroy"),
    THREAD_ACQUIRE_WITH_CONFIG("HcclThreadAcquireWithConfig");

    private final String symbol;

    HcclFunction(String symbol) {
        this.symbol = symbol;
    }

    /** Returns its C name, as {@code backend:info} shows it and {@link Requirement#functions} takes it. */
    public String symbol() {
        return symbol;
    }
}
