package org.backplane.benchmarks.gpu;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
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

/**
 * Batches of SAXPY's launch and of a copy by raw handles, as C, hand-written FFM and JCuda make them. Each builds its
 * arguments once, which is the best that it can do.
 */
@SuppressWarnings("restricted")
record RawCalls(long function, long stream, long x, long y, int size, int count) {
    private static final SymbolLookup DRIVER = SymbolLookup.libraryLookup("libcuda.so.1", Arena.global());
    private static final MethodHandle LAUNCH = link(
            DRIVER,
            "cuLaunchKernel",
            JAVA_LONG,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_LONG,
            ADDRESS,
            JAVA_LONG);
    private static final MethodHandle COPY = link(DRIVER, "cuMemcpyAsync", JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    private static final MethodHandle RETAIN = link(DRIVER, "cuDevicePrimaryCtxRetain", ADDRESS, JAVA_INT);
    private static final MethodHandle PUSH = link(DRIVER, "cuCtxPushCurrent_v2", JAVA_LONG);
    private static final MethodHandle POP = link(DRIVER, "cuCtxPopCurrent_v2", JAVA_LONG);

    private interface Batch {
        void run() throws Throwable;
    }

    private static MethodHandle link(SymbolLookup library, String name, MemoryLayout... parameters) {
        return Linker.nativeLinker()
                .downcallHandle(library.find(name).orElseThrow(), FunctionDescriptor.of(JAVA_INT, parameters));
    }

    private static Runnable unchecked(Batch batch) {
        return () -> {
            try {
                batch.run();
            } catch (Throwable e) {
                throw Ffm.unchecked(e);
            }
        };
    }

    long bytes() {
        return (long) size * Float.BYTES;
    }

    Runnable launchesInC(Path library) {
        MemorySegment launch = DRIVER.find("cuLaunchKernel").orElseThrow();
        MethodHandle loop = link(
                SymbolLookup.libraryLookup(library, Arena.global()),
                "launch_loop",
                ADDRESS,
                JAVA_LONG,
                JAVA_LONG,
                JAVA_LONG,
                JAVA_LONG,
                JAVA_INT,
                JAVA_INT);
        return unchecked(() -> check((int) loop.invokeExact(launch, function, stream, x, y, size, count)));
    }

    Runnable copiesInC(Path library) {
        MemorySegment copy = DRIVER.find("cuMemcpyAsync").orElseThrow();
        MethodHandle loop = link(
                SymbolLookup.libraryLookup(library, Arena.global()),
                "copy_loop",
                ADDRESS,
                JAVA_LONG,
                JAVA_LONG,
                JAVA_LONG,
                JAVA_LONG,
                JAVA_INT);
        return unchecked(() -> check((int) loop.invokeExact(copy, stream, x, y, bytes(), count)));
    }

    private MemorySegment arguments() {
        Arena arena = Arena.global();
        return arena.allocateFrom(
                JAVA_LONG,
                arena.allocateFrom(JAVA_FLOAT, 2).address(),
                arena.allocateFrom(JAVA_LONG, x).address(),
                arena.allocateFrom(JAVA_LONG, y).address(),
                arena.allocateFrom(JAVA_INT, size).address());
    }

    /** Returns the primary context of device 0, which then stays for the life of the benchmark's process. */
    private static long context() {
        MemorySegment context = Arena.global().allocate(JAVA_LONG);
        unchecked(() -> check((int) RETAIN.invokeExact(context, 0))).run();
        return context.get(JAVA_LONG, 0);
    }

    Runnable launchesInFfm() {
        MemorySegment arguments = arguments();
        return unchecked(() -> {
            for (int i = 0; i < count; i++) {
                check((int) LAUNCH.invokeExact(function, 1, 1, 1, size, 1, 1, 0, stream, arguments, 0L));
            }
        });
    }

    /** Each call makes the context current and restores the thread's own, as code for any thread must. */
    Runnable launchesInFfmOnAnyThread() {
        MemorySegment arguments = arguments();
        long context = context();
        return unchecked(() -> {
            for (int i = 0; i < count; i++) {
                check((int) PUSH.invokeExact(context));
                check((int) LAUNCH.invokeExact(function, 1, 1, 1, size, 1, 1, 0, stream, arguments, 0L));
                check((int) POP.invokeExact(0L));
            }
        });
    }

    Runnable copiesInFfm() {
        return unchecked(() -> {
            for (int i = 0; i < count; i++) {
                check((int) COPY.invokeExact(y, x, bytes(), stream));
            }
        });
    }

    Runnable copiesInFfmOnAnyThread() {
        long context = context();
        return unchecked(() -> {
            for (int i = 0; i < count; i++) {
                check((int) PUSH.invokeExact(context));
                check((int) COPY.invokeExact(y, x, bytes(), stream));
                check((int) POP.invokeExact(0L));
            }
        });
    }

    Runnable launchesInJcuda() {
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

    Runnable copiesInJcuda() {
        CUstream queue = wrap(new CUstream(), stream);
        CUdeviceptr from = wrap(new CUdeviceptr(), x);
        CUdeviceptr to = wrap(new CUdeviceptr(), y);
        return () -> {
            for (int i = 0; i < count; i++) {
                check(JCudaDriver.cuMemcpyAsync(to, from, bytes(), queue));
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
            throw new IllegalStateException("the driver returned " + status);
        }
    }
}
