package org.backplane.engine.generation;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Destination;

/** Puts a proxy that counts and times calls in front of one generation's implementations. It is thread-safe. */
final class RecordedCalls {
    private record Recorded(CallStatistics statistics, Destination destination) {}

    private final String backend;

    /** A route asks again at each change of any backend, and must get the same destination for its JIT hint to hold. */
    private final Map<Class<?>, Recorded> known = new HashMap<>();

    RecordedCalls(String backend) {
        this.backend = backend;
    }

    synchronized Destination destination(Class<?> contract, Destination plain, CallStatistics statistics) {
        Recorded recorded = known.get(contract);
        if (recorded == null || !recorded.statistics().equals(statistics)) {
            recorded = new Recorded(
                    statistics, new Destination(plain.gate(), proxy(contract, plain.implementation(), statistics)));
            known.put(contract, recorded);
        }
        return recorded.destination();
    }

    private Object proxy(Class<?> contract, Object implementation, CallStatistics statistics) {
        Map<Method, CallStatistics.Recorder> recorders = new ConcurrentHashMap<>();
        return Proxy.newProxyInstance(contract.getClassLoader(), new Class<?>[] {contract}, (_, method, arguments) -> {
            CallStatistics.Recorder recorder = recorders.computeIfAbsent(method, _ -> {
                method.trySetAccessible();
                return statistics.recorder(backend, contract.getSimpleName() + "." + method.getName());
            });
            boolean failed = true;
            long start = System.nanoTime();
            try {
                Object result = method.invoke(implementation, arguments);
                failed = false;
                return result;
            } catch (InvocationTargetException e) {
                throw requireNonNullElse(e.getCause(), e);
            } finally {
                recorder.record(System.nanoTime() - start, failed);
            }
        });
    }
}
