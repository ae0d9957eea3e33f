package org.backplane.worker;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.worker.channel.ForeignObjectException;
import org.backplane.worker.channel.NotDeliveredException;
import org.backplane.worker.channel.RemoteObject;
import org.backplane.worker.channel.Scope;
import org.jspecify.annotations.Nullable;

/** A program in a worker. It is started again in each of that worker's processes, until it is closed. It is thread-safe. */
public final class Installation implements AutoCloseable {
    /** A call that no process has read goes to the next one, and gives up if that keeps happening. */
    private static final int MOST_PROCESSES = 8;

    private final Worker worker;
    private final long id;
    private final Program program;
    private final Scope scope;
    private volatile @Nullable Object report;

    Installation(Worker worker, long id, Program program, Scope scope) {
        this.worker = worker;
        this.id = id;
        this.program = program;
        this.scope = scope;
    }

    Program program() {
        return program;
    }

    void startIn(Session session) {
        report = session.start(id, program, scope);
    }

    void closeIn(Session session) {
        session.close(id, program);
    }

    /** Returns what the program said as it started. */
    public <T> T report(Class<T> type) {
        return type.cast(requireNonNull(report));
    }

    /** Returns one of the program's services. It outlasts the worker's processes: a call waits for the next one. */
    public <T> T service(Class<T> type) {
        String text = type.getSimpleName() + " of " + program.name() + " in a worker";
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> method.getDeclaringClass() == Object.class
                        ? RemoteObject.callAsObject(proxy, method, arguments, text)
                        : call(type, proxy, method, arguments)));
    }

    private @Nullable Object call(Class<?> type, Object proxy, Method method, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        for (int attempt = 1; ; attempt++) {
            RemoteObject service = worker.session()
                    .service(program.name(), type)
                    .orElseThrow(() -> new BackendRetiredException(program.name() + " has left its worker"));
            try {
                return callWhereArgumentsAre(service, type, proxy, method, arguments);
            } catch (NotDeliveredException e) {
                if (attempt == MOST_PROCESSES) {
                    throw new BackplaneException(e.getMessage() + "; it had not received this call");
                }
            }
        }
    }

    /** A live object keeps its generation through a swap, so a call that takes one goes to that one's worker. */
    private @Nullable Object callWhereArgumentsAre(
            RemoteObject service, Class<?> type, Object proxy, Method method, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        try {
            return service.call(proxy, method, arguments);
        } catch (ForeignObjectException e) {
            Optional<RemoteObject> earlier =
                    e.home() instanceof Session home ? home.service(program.name(), type) : Optional.empty();
            return earlier.orElseThrow(() -> e).invoke(proxy, method, arguments);
        }
    }

    @Override
    public void close() {
        worker.uninstall(this);
    }
}
