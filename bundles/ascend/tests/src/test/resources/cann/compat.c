/* libhccl_compat.so. Through it, a lookup in libhccl.so finds all nine optional functions in every release. */
#include "cann.h"

#define STUB(name) \
    __attribute__((weak)) int name(void) { return standin_violation("the weak stub of " #name " was called", -1); }

STUB(HcclGetRemoteIpcHcclBuf)
STUB(HcclTaskRegister)
STUB(HcclTaskUnRegister)
STUB(HcclDevMemAcquire)
STUB(HcclThreadExportToCommEngine)
STUB(HcclChannelGetRemoteMems)
STUB(HcclCommMemReg)
STUB(HcclEngineCtxDestroy)
STUB(HcclThreadAcquireWithConfig)
