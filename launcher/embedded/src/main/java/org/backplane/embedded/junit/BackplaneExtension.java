package org.backplane.embedded.junit;

import org.backplane.api.BackendResolver;
import org.backplane.api.Contract;
import org.backplane.embedded.Backplane;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Runs Backplane for JUnit Jupiter tests, and gives them parameters: {@link Backplane}, {@link BackendResolver} and any
 * {@link Contract}.
 *
 * {@snippet :
 * @ExtendWith(BackplaneExtension.class)
 * class RankerTest {
 *     @Test
 *     void ranks(Modules modules) { }
 * }
 * }
 *
 * <p>On a class or in a static field, one Backplane serves all of the class's tests, nested ones included. On a method
 * or in an instance field, each test has its own.
 */
public final class BackplaneExtension
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    private final Backplane.Builder builder;
    private final ExtensionContext.Namespace namespace = ExtensionContext.Namespace.create(this);

    /** Starts Backplane as {@link Backplane#start()} does. */
    public BackplaneExtension() {
        this(Backplane.builder());
    }

    /** Starts Backplane with a builder, for use with {@code @RegisterExtension}. */
    public BackplaneExtension(Backplane.Builder builder) {
        this.builder = builder;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        backplane(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        backplane(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        close(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        close(context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == Backplane.class || type == BackendResolver.class || type.isAnnotationPresent(Contract.class);
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        Backplane backplane = backplane(context);
        return type == Backplane.class ? backplane : backplane.get(type);
    }

    /** A store finds what an enclosing context has put, and removes only its own. */
    private Backplane backplane(ExtensionContext context) {
        ExtensionContext.Store store = context.getStore(namespace);
        Backplane backplane = store.get(Backplane.class, Backplane.class);
        if (backplane == null) {
            backplane = builder.start();
            store.put(Backplane.class, backplane);
        }
        return backplane;
    }

    private void close(ExtensionContext context) {
        Backplane own = context.getStore(namespace).remove(Backplane.class, Backplane.class);
        if (own != null) {
            own.close();
        }
    }
}
