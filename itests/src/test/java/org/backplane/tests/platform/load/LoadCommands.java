package org.backplane.tests.platform.load;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.module.KernelFunction;
import org.backplane.module.Modules;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/**
 * Keeps a platform thread and a virtual one calling inside an emulated JVM, while a test swaps what they call.
 * {@code load:start} takes {@code nvrtc} or a module, {@code load:until} waits for an answer, and {@code load:stop} reports.
 */
@Component(immediate = true)
public final class LoadCommands {
    private record Report(long calls, List<String> failures) {}

    private final Nvrtc nvrtc;
    private final Modules modules;
    private final LongAdder calls = new LongAdder();
    private final Queue<String> failures = new ConcurrentLinkedQueue<>();
    private volatile String answer = "";
    private volatile boolean running;
    private List<Thread> threads = List.of();

    @Activate
    public LoadCommands(BundleContext context, @Reference Nvrtc nvrtc, @Reference Modules modules) {
        this.nvrtc = nvrtc;
        this.modules = modules;
        register(context, Usage.of("load:start", "", Usage.Operand.required("WHAT")), this::start);
        register(context, Usage.of("load:until", "", Usage.Operand.required("ANSWER")), this::until);
        register(context, Usage.of("load:stop", ""), _ -> stop());
    }

    private static void register(BundleContext context, Usage usage, Function<Arguments, Object> action) {
        Command command = Command.of(Command.Role.ADMIN, usage, arguments -> new Result(action.apply(arguments), ""));
        context.registerService(Command.class, command, null);
    }

    private Object start(Arguments arguments) {
        Supplier<Object> call = callOf(arguments.get("WHAT"));
        calls.reset();
        failures.clear();
        answer = "";
        running = true;
        threads = List.of(
                Thread.ofPlatform().daemon().start(() -> repeat(call)),
                Thread.ofVirtual().start(() -> repeat(call)));
        return true;
    }

    private Supplier<Object> callOf(String what) {
        if (what.equals("nvrtc")) {
            return () -> nvrtc.compile(Program.of("__global__ void k() {}")).compilerVersion();
        }
        KernelFunction function = modules.module(what).function("answer");
        return function::call;
    }

    private void repeat(Supplier<Object> call) {
        while (running) {
            try {
                answer = String.valueOf(call.get());
            } catch (RuntimeException | LinkageError e) {
                failures.add(e.toString());
            }
            calls.increment();
            // An emulated swap is slow enough without two threads that take the processors.
            LockSupport.parkNanos(100_000);
        }
    }

    private Object until(Arguments arguments) {
        while (!answer.equals(arguments.get("ANSWER")) && failures.isEmpty()) {
            LockSupport.parkNanos(1_000_000);
        }
        return answer;
    }

    private Object stop() {
        running = false;
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return new Report(calls.sum(), failures.stream().limit(3).toList());
    }
}
