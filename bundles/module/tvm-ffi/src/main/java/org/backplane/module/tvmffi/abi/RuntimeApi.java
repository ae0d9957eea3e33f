package org.backplane.module.tvmffi.abi;

import org.backplane.api.LibraryVersion;
import org.backplane.binding.Binding;
import org.backplane.binding.Out;
import org.backplane.binding.Symbol;
import org.backplane.binding.VersionSource;

/** What is used of tvm/ffi/c_api.h and c_env_api.h. Pointers are {@code long}, and text is a {@code TVMFFIByteArray}. */
@Binding
public interface RuntimeApi {
    @Symbol("TVMFFIGetVersion")
    void getVersion(@Out int[] majorMinorPatch);

    @VersionSource
    default LibraryVersion version() {
        int[] version = new int[3];
        getVersion(version);
        return new LibraryVersion(version[0] + "." + version[1] + "." + version[2]);
    }

    @Symbol("TVMFFIErrorMoveFromRaised")
    void takeError(long result);

    @Symbol("TVMFFIErrorCreate")
    int createError(long kind, long message, long backtrace, @Out long[] error);

    @Symbol("TVMFFIErrorSetRaised")
    void raise(long error);

    @Symbol("TVMFFIFunctionGetGlobal")
    int getGlobal(long name, @Out long[] function);

    @Symbol("TVMFFIFunctionSetGlobal")
    int setGlobal(long name, long function, int replace);

    @Symbol("TVMFFIGetTypeInfo")
    long typeInfo(int typeIndex);

    @Symbol("TVMFFITypeKeyToIndex")
    int typeIndex(long typeKey, @Out int[] typeIndex);

    @Symbol("TVMFFIGetTypeAttrColumn")
    long typeAttribute(long name);

    @Symbol("TVMFFIEnvSetStream")
    int setStream(int deviceType, int deviceId, long stream, long before);

    @Symbol("TVMFFIEnvGetStream")
    long getStream(int deviceType, int deviceId);

    @Symbol("TVMFFIEnvGetDLPackManagedTensorAllocator")
    long getAllocator();

    @Symbol("TVMFFIEnvSetDLPackManagedTensorAllocator")
    int setAllocator(long allocator, int forAllThreads, long before);
}
