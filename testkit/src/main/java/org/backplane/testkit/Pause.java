package org.backplane.testkit;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CompletableFuture;

/** Holds the thread that runs it until the test lets it go. */
public final class Pause implements Runnable {
    private final CompletableFuture<Void> reached = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @Override
    public void run() {
        reached.complete(null);
        released.join();
    }

    /** Returns this as a C function that ignores its one argument. It is never freed. */
    @SuppressWarnings("restricted")
    public long asFunctionPointer() throws ReflectiveOperationException {
        MethodHandle run = MethodHandles.lookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
        return Linker.nativeLinker()
                .upcallStub(
                        MethodHandles.dropArguments(run.bindTo(this), 0, long.class),
                        FunctionDescriptor.ofVoid(JAVA_LONG),
                        Arena.global())
                .address();
    }

    public void awaitReached() throws Exception {
        reached.get();
    }

    public void release() {
        released.complete(null);
    }
}
