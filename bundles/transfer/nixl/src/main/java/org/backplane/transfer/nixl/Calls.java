package org.backplane.transfer.nixl;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.function.ToIntFunction;
import org.backplane.api.NativeCallException;
import org.backplane.runtime.Ffm;
import org.backplane.transfer.MemoryKind;

/** The conventions of NIXL's C API. */
final class Calls {
    private static final MethodHandle FREE = Ffm.downcall(FunctionDescriptor.ofVoid(ADDRESS), false);

    private Calls() {}

    static void check(String function, int status) {
        if (status != NixlBinding.SUCCESS) {
            throw failure(function, status, "see NIXL's message on standard error");
        }
    }

    /** The status says little: NIXL gives most causes one code, and logs the reason. */
    static NativeCallException failure(String function, int status, String advice) {
        String meaning = switch (status) {
            case NixlBinding.INVALID_PARAMETER -> "invalid parameter";
            case NixlBinding.BACKEND_ERROR -> "backend error";
            case NixlBinding.NOT_FOUND -> "not found";
            default -> "error";
        };
        return new NativeCallException("nixl_capi_" + function, status, meaning + "; " + advice);
    }

    /** Returns the object that a function makes. */
    static MemorySegment create(String function, ToIntFunction<MemorySegment[]> call) {
        MemorySegment[] made = new MemorySegment[1];
        check(function, call.applyAsInt(made));
        return made[0];
    }

    static byte[] copy(MemorySegment data, long bytes) {
        return bytes == 0 ? new byte[0] : Ffm.unsafeStruct(data, bytes).toArray(JAVA_BYTE);
    }

    /** Frees through the process's own allocator. A binding would find the C library's, also under a preloaded one. */
    static void free(NixlBinding nixl, MemorySegment pointer) {
        try {
            FREE.invokeExact(nixl.dlsym(MemorySegment.NULL, "free"), pointer);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    static int memoryType(MemoryKind kind) {
        return kind == MemoryKind.DEVICE ? NixlBinding.VRAM : NixlBinding.DRAM;
    }
}
