package org.backplane.benchmarks.gpu;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.nio.file.Path;
import jcuda.NativePointerObject;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUfunction;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;
import org.backplane.runtime.Ffm;

/** A launch of SAXPY by raw handles, as C and JCuda make it. */
record RawLaunch(long function, long stream, long x, long y, int size) {
    @SuppressWarnings("restricted")
    Runnable inC(Path library, int count) {
        MemorySegment launch = SymbolLookup.libraryLookup("libcuda.so.1", Arena.global())
                .find("cuLaunchKernel")
                .orElseThrow();
        MethodHandle loop = Linker.nativeLinker()
                .downcallHandle(
                        SymbolLookup.libraryLookup(library, Arena.global())
                                .find("launch_loop")
                                .orElseThrow(),
                        FunctionDescriptor.of(
                                JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT));
        return () -> {
            try {
                check((int) loop.invokeExact(launch, function, stream, x, y, size, count));
            } catch (Throwable e) {
                throw Ffm.unchecked(e);
            }
        };
    }

    /** Its arguments are built once, which is the best that JCuda can do. */
    Runnable inJcuda(int count) {
        CUfunction kernel = wrap(new CUfunction(), function);
        CUstream queue = wrap(new CUstream(), stream);
        Pointer arguments = Pointer.to(
                Pointer.to(new float[] {2}),
                Pointer.to(wrap(new CUdeviceptr(), x)),
                Pointer.to(wrap(new CUdeviceptr(), y)),
                Pointer.to(new int[] {size}));
        return () -> {
            for (int i = 0; i < count; i++) {
                check(JCudaDriver.cuLaunchKernel(kernel, 1, 1, 1, size, 1, 1, 0, queue, arguments, null));
            }
        };
    }

    /** JCuda has no public way to take a handle that it did not make. */
    private static <T extends NativePointerObject> T wrap(T object, long handle) {
        try {
            Field field = NativePointerObject.class.getDeclaredField("nativePointer");
            field.setAccessible(true);
            field.setLong(object, handle);
            return object;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JCuda keeps its handles elsewhere", e);
        }
    }

    private static void check(int status) {
        if (status != 0) {
            throw new IllegalStateException("cuLaunchKernel returned " + status);
        }
    }
}
