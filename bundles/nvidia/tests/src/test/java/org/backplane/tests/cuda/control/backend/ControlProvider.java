package org.backplane.tests.cuda.control.backend;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.backplane.device.Stream;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.tests.cuda.control.DriverControl;
import org.osgi.service.component.annotations.Component;

@Component(service = BackendProvider.class)
public final class ControlProvider implements BackendProvider, DriverControl {
    @Override
    public Declaration declare() {
        return Declaration.of("control", DriverControl.class).withNeeds("cuda");
    }

    @Override
    public void open(BackendContext context) {
        context.provide(DriverControl.class, this);
    }

    @Override
    public void enqueue(Stream stream, Runnable work) {
        MethodHandle run;
        try {
            run = MethodHandles.lookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
        MemorySegment function =
                Linker.nativeLinker().upcallStub(run.bindTo(work), FunctionDescriptor.ofVoid(), Arena.global());
        if (stream.device().call(() -> call("cuLaunchHostFunc", stream.unsafeHandle(), function.address())) != 0) {
            throw new IllegalStateException("cuLaunchHostFunc failed");
        }
    }

    @Override
    public void fault(int status) {
        call("standin_fail", Arena.global().allocateFrom("*").address(), status);
    }

    @Override
    public int violations() {
        return call("standin_violations", 0, 0);
    }

    private static int call(String function, long first, long second) {
        MemorySegment address = SymbolLookup.libraryLookup("libcuda.so.1", Arena.global())
                .find(function)
                .orElseThrow();
        try {
            return (int) Linker.nativeLinker()
                    .downcallHandle(
                            address, FunctionDescriptor.of(ValueLayout.JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG))
                    .invokeExact(first, second, 0L);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
