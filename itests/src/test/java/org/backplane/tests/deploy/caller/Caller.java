package org.backplane.tests.deploy.caller;

import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.backplane.example.checksum.Checksum;
import org.backplane.module.KernelFunction;
import org.backplane.module.Modules;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** A server's application: calls the modules {@code bare} and {@code bundled} and the checksum, and prints what changes. */
@Component(immediate = true)
public final class Caller {
    private volatile boolean stopped;

    @Activate
    public Caller(@Reference Modules modules, @Reference Checksum checksum) {
        for (String name : List.of("bare", "bundled")) {
            KernelFunction[] handle = new KernelFunction[1];
            keepCalling(name, () -> {
                handle[0] = handle[0] != null ? handle[0] : modules.module(name).function("answer");
                return handle[0].call();
            });
        }
        keepCalling("engine", checksum::engine);
    }

    /** Failures count from the first answer on. */
    private void keepCalling(String name, Supplier<Object> call) {
        Thread.ofPlatform().daemon().start(() -> {
            for (Object last = null; !stopped; LockSupport.parkNanos(1_000_000)) {
                try {
                    Object answer = call.get();
                    if (!answer.equals(last)) {
                        System.out.println("caller: " + name + " is " + answer + ".");
                    }
                    last = answer;
                    dereferenceNull();
                } catch (RuntimeException e) {
                    if (last != null && !stopped) {
                        System.out.println("caller: " + name + " failed: " + e);
                    }
                }
            }
        });
    }

    private static volatile String nothing;

    /** The JVM learns of this through SIGSEGV. */
    private static int dereferenceNull() {
        try {
            return nothing.length();
        } catch (NullPointerException expected) {
            return 0;
        }
    }

    @Deactivate
    void stop() {
        stopped = true;
    }
}
