package org.backplane.benchmarks.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

/** The floor for a kernel call: a constant handle and reused buffers, with no check of any lifetime. */
@SuppressWarnings("restricted")
public final class ByHand {
    private static final int TENSOR_POINTER = 7;
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG));
    private static final MemorySegment ADD = SymbolLookup.libraryLookup(LoadedKernels.LIBRARY, Arena.global())
            .find("__tvm_ffi_add")
            .orElseThrow();

    private static final MemorySegment DATA = Arena.global().allocateFrom(JAVA_FLOAT, 20, 22, 0);
    private static final MemorySegment ARGUMENTS = Arena.global().allocate(JAVA_LONG, 6);
    private static final MemorySegment RESULT = Arena.global().allocate(JAVA_LONG, 2);
    private static final long A = tensor(0);
    private static final long B = tensor(1);
    private static final long C = tensor(2);

    private ByHand() {}

    private static long tensor(int index) {
        MemorySegment tensor = Arena.global().allocate(JAVA_LONG, 6);
        tensor.set(JAVA_LONG, 0, DATA.address() + (long) Float.BYTES * index);
        return tensor.address();
    }

    private static void put(int index, long tensor) {
        ARGUMENTS.set(JAVA_LONG, 16L * index, TENSOR_POINTER);
        ARGUMENTS.set(JAVA_LONG, 16L * index + 8, tensor);
    }

    public static int add() throws Throwable {
        return add(ADD);
    }

    /** Calls the function in some copy of the library. */
    public static int add(MemorySegment function) throws Throwable {
        put(0, A);
        put(1, B);
        put(2, C);
        RESULT.set(JAVA_LONG, 0, 0);
        return (int) CALL.invokeExact(function, 0L, ARGUMENTS.address(), 3, RESULT.address());
    }

    public static void check() {
        LoadedKernels.requireSum(DATA.getAtIndex(JAVA_FLOAT, 2));
    }
}
