package org.backplane.module.tvmffi.abi;

import org.backplane.binding.Binding;
import org.backplane.binding.Callback;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.backplane.binding.Upcall;

/** The C library's heap, and every kind of function pointer that kernels get from Java. Pointers are {@code long}. */
@Binding
public interface Libc {
    @Callback(onFailure = Abi.FAILED)
    interface SafeCall {
        int call(long self, long arguments, int count, long result);
    }

    @Callback
    interface SetError {
        void set(long kind, long message);
    }

    @Callback
    interface SetErrorParts {
        void set(long kind, long parts, int count);
    }

    @Callback(onFailure = Abi.FAILED)
    interface LookUp {
        int find(long context, long name, long result);
    }

    @Callback(onFailure = Abi.FAILED)
    interface InitOnce {
        int run(long handle, long initialiser);
    }

    @Callback
    interface AllocateWorkspace {
        long allocate(int deviceType, int deviceId, long bytes, int typeCode, int typeBits);
    }

    @Callback(onFailure = Abi.FAILED)
    interface FreeWorkspace {
        int free(int deviceType, int deviceId, long memory);
    }

    @Callback(onFailure = Abi.FAILED)
    interface Launch {
        int launch(long task, long data, int tasks);
    }

    @Callback(onFailure = Abi.FAILED)
    interface Barrier {
        int await(int task, long group);
    }

    @Callback(onFailure = Abi.FAILED)
    interface AllocateTensor {
        int allocate(long prototype, long result, long errorContext, long setError);
    }

    long calloc(long count, long size);

    /** Callers align within the block, since Windows has no aligned block that {@code free} takes. */
    long malloc(long size);

    void free(long memory);

    /** Returns the heap's free pages to the system. Only glibc needs that. */
    @OptionalFunction
    @Symbol("malloc_trim")
    int trim(long spare);

    @Supports("trim")
    boolean canTrim();

    Upcall<SafeCall> safeCall(SafeCall callback);

    Upcall<SetError> setError(SetError callback);

    Upcall<SetErrorParts> setErrorParts(SetErrorParts callback);

    Upcall<LookUp> lookUp(LookUp callback);

    Upcall<InitOnce> initOnce(InitOnce callback);

    Upcall<AllocateWorkspace> allocateWorkspace(AllocateWorkspace callback);

    Upcall<FreeWorkspace> freeWorkspace(FreeWorkspace callback);

    Upcall<Launch> launch(Launch callback);

    Upcall<Barrier> barrier(Barrier callback);

    Upcall<AllocateTensor> allocateTensor(AllocateTensor callback);
}
