package org.backplane.worker.channel;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.backplane.api.BackendRetiredException;
import org.backplane.worker.memory.Mappings;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.Schema;
import org.jspecify.annotations.Nullable;

/** An object in the other process, and what is behind its proxy. It is thread-safe once that has been given out. */
public final class RemoteObject implements InvocationHandler {
    private static final Object[] NO_ARGUMENTS = {};

    final Peer peer;
    final long id;
    final Scope scope;

    /** Set for a live object, whose memory ends with it. */
    private @Nullable Mappings mappings;

    private Runnable afterClose = () -> {};

    RemoteObject(Peer peer, long id, Scope scope) {
        this.peer = peer;
        this.id = id;
        this.scope = scope;
    }

    /** Returns the remote object behind a proxy, or nothing for any other object. */
    static Optional<RemoteObject> behind(Object object) {
        return Proxy.isProxyClass(object.getClass())
                        && Proxy.getInvocationHandler(object) instanceof RemoteObject remote
                ? Optional.of(remote)
                : Optional.empty();
    }

    public <T> T as(Class<T> type) {
        return type.cast(proxy(List.of(type)));
    }

    /** With no interface, the proxy is a token that can only be sent back. */
    Object proxy(List<Class<?>> interfaces) {
        ClassLoader loader = interfaces.stream()
                .map(Class::getClassLoader)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(RemoteObject.class.getClassLoader());
        try {
            return Proxy.newProxyInstance(loader, interfaces.toArray(Class<?>[]::new), this);
        } catch (IllegalArgumentException e) {
            throw new MalformedMessageException("no object can have the interfaces " + interfaces);
        }
    }

    void liveUntilClosed(Runnable release) {
        Mappings own = new Mappings(peer.pid(), true);
        mappings = own;
        afterClose = () -> {
            own.close();
            release.run();
        };
    }

    void keep(Lease lease) {
        afterClose = lease::close;
    }

    /** Returns where the shared memory in its answers is mapped. */
    Mappings mappings() {
        return mappings == null ? peer.mappings() : mappings;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given) throws Throwable {
        boolean closes = proxy instanceof AutoCloseable
                && given == null
                && method.getName().equals("close");
        try {
            return call(proxy, method, given);
        } catch (NotDeliveredException e) {
            if (closes) {
                return null;
            }
            throw new BackendRetiredException(
                    "this object of " + scope.name() + " has ended because " + e.getMessage() + ": make a new one");
        } finally {
            if (closes) {
                afterClose.run();
            }
        }
    }

    /**
     * Does what a method of the proxy should.
     *
     * @throws NotDeliveredException if the other process has ended, and knows nothing of the call
     * @throws ForeignObjectException if an argument lives in another worker
     */
    public @Nullable Object call(Object proxy, Method method, @Nullable Object @Nullable [] given) throws Throwable {
        @Nullable Object[] arguments = given == null ? NO_ARGUMENTS : given;
        Optional<Schema.Operation> operation = peer.schema().operationOf(method);
        Optional<String> obstacle = operation.flatMap(Schema.Operation::obstacle);
        if (operation.isPresent() && obstacle.isEmpty()) {
            return new OutgoingCall(this, operation.get()).run(arguments);
        }
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        if (obstacle.isPresent()) {
            throw new UnsupportedOperationException(
                    obstacle.get() + ": to use it, take " + scope.name() + " out of backplane.isolate");
        }
        return callAsObject(proxy, method, arguments, "an object of " + scope.name() + " in process " + peer.pid());
    }

    /** Answers {@code equals}, {@code hashCode} and {@code toString} for a proxy. */
    @SuppressWarnings("ReferenceEquality")
    public static Object callAsObject(
            Object proxy, Method method, @Nullable Object @Nullable [] arguments, String text) {
        return switch (method.getName()) {
            case "equals" -> arguments != null && proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            default -> text;
        };
    }
}
