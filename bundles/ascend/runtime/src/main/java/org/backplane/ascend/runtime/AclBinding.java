package org.backplane.ascend.runtime;

import org.backplane.api.NativeCallException;
import org.backplane.binding.Binding;
import org.backplane.binding.Length;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;
import org.jspecify.annotations.Nullable;

/** The part of {@code acl_rt.h} that the backend uses. */
@Binding
interface AclBinding {
    // aclError
    int ACL_SUCCESS = 0;
    int ACL_ERROR_REPEAT_INITIALIZE = 100002;
    int ACL_ERROR_BAD_ALLOC = 200000;
    int ACL_ERROR_RT_FEATURE_NOT_SUPPORT = 207000;
    int ACL_ERROR_RT_MEMORY_ALLOCATION = 207001;

    // aclrtMemcpyKind
    int ACL_MEMCPY_HOST_TO_HOST = 0;
    int ACL_MEMCPY_HOST_TO_DEVICE = 1;
    int ACL_MEMCPY_DEVICE_TO_HOST = 2;
    int ACL_MEMCPY_DEVICE_TO_DEVICE = 3;

    int ACL_MEM_MALLOC_HUGE_FIRST = 0;
    int ACL_HBM_MEM = 1;
    int ACL_DEV_ATTR_AICORE_CORE_NUM = 101;
    int ACL_DEVICE_INFO_AI_CORE_NUM = 0;
    int ACL_PKG_NAME_RUNTIME = 1;
    int ACL_PKG_VERSION_MAX_SIZE = 128;
    int ACL_PKG_VERSION_PARTS_MAX_SIZE = 64;
    int ACL_STREAM_STATUS_COMPLETE = 0;
    int ACL_EVENT_RECORDED_STATUS_COMPLETE = 1;
    int ACL_EVENT_SYNC = 0x1;
    int ACL_EVENT_TIME_LINE = 0x8;

    @Struct
    @SuppressWarnings("ArrayRecordComponent")
    record aclCANNPackageVersion(
            @Length(ACL_PKG_VERSION_MAX_SIZE) String version,

            @Length(4 * ACL_PKG_VERSION_PARTS_MAX_SIZE + ACL_PKG_VERSION_MAX_SIZE)
            byte[] skippedParts) {}

    int aclInit(@Nullable String configPath);

    @Nullable
    String aclGetRecentErrMsg();

    @OptionalFunction
    int aclsysGetVersionStr(String packageName, @Out byte[] version);

    @Supports("aclsysGetVersionStr")
    boolean hasPackageVersions();

    /** It is deprecated, and the source of the version from CANN 8.1 until 8.5. */
    @OptionalFunction
    int aclsysGetCANNVersion(int packageName, @Out aclCANNPackageVersion[] version);

    @Supports("aclsysGetCANNVersion")
    boolean hasCannVersion();

    /** The version of the interface, such as 1.13.0, which is all that still older releases report. */
    @OptionalFunction
    int aclrtGetVersion(@Out int[] major, @Out int[] minor, @Out int[] patch);

    int aclrtGetDeviceCount(@Out int[] count);

    int aclrtSetDevice(int device);

    int aclrtGetCurrentContext(@Out long[] context);

    int aclrtSetCurrentContext(long context);

    @Nullable
    String aclrtGetSocName();

    @OptionalFunction
    int aclrtGetDeviceInfo(int device, int attribute, @Out long[] value);

    @Supports("aclrtGetDeviceInfo")
    boolean hasDeviceInfo();

    /** What releases without {@code aclrtGetDeviceInfo} have. */
    @OptionalFunction
    int aclGetDeviceCapability(int device, int attribute, @Out long[] value);

    @Supports("aclGetDeviceCapability")
    boolean hasDeviceCapability();

    int aclrtGetMemInfo(int attribute, @Out long[] free, @Out long[] total);

    int aclrtMalloc(@Out long[] address, long bytes, int policy);

    int aclrtMallocHost(@Out long[] address, long bytes);

    int aclrtFree(long address);

    int aclrtFreeHost(long address);

    int aclrtMemcpy(long to, long capacity, long from, long bytes, int kind);

    int aclrtMemcpyAsync(long to, long capacity, long from, long bytes, int kind, long stream);

    int aclrtMemset(long address, long capacity, int value, long bytes);

    int aclrtMemsetAsync(long address, long capacity, int value, long bytes, long stream);

    int aclrtCreateStream(@Out long[] stream);

    int aclrtDestroyStream(long stream);

    int aclrtSynchronizeStream(long stream);

    int aclrtStreamQuery(long stream, @Out int[] status);

    @OptionalFunction
    int aclrtStreamAbort(long stream);

    @Supports("aclrtStreamAbort")
    boolean hasStreamAbort();

    int aclrtStreamWaitEvent(long stream, long event);

    int aclrtCreateEventExWithFlag(@Out long[] event, int flags);

    int aclrtDestroyEvent(long event);

    int aclrtRecordEvent(long event, long stream);

    int aclrtQueryEventStatus(long event, @Out int[] status);

    int aclrtSynchronizeEvent(long event);

    int aclrtEventElapsedTime(@Out float[] millis, long start, long end);

    /** Call it on the thread that got the status, before any other function. */
    default void check(String function, int status) {
        if (status != ACL_SUCCESS) {
            String detail = aclGetRecentErrMsg();
            String text = detail == null || detail.isBlank() ? "AscendCL gives no reason; see its log" : detail.strip();
            boolean full = status == ACL_ERROR_BAD_ALLOC || status == ACL_ERROR_RT_MEMORY_ALLOCATION;
            throw new NativeCallException(
                    function, status, full ? "out of memory, so close other buffers or ask for less: " + text : text);
        }
    }
}
