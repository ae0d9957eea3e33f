package org.backplane.benchmarks.backend;

import org.backplane.benchmarks.adder.Adder;
import org.backplane.binding.Binding;
import org.backplane.binding.Leaf;
import org.backplane.binding.Symbol;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.spi.Owner;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.component.annotations.Component;

/** Declares a backend with the name of its bundle. Each such bundle has classes of its own. */
@Component
public final class AdderProvider implements BackendProvider {
    @Binding
    interface Functions {
        int add(int a, int b);

        @Leaf
        @Symbol("add")
        int addLeaf(int a, int b);

        void work(int steps);
    }

    private record PlainToken(Functions functions) implements Adder.Token {
        @Override
        public int add(int a, int b) {
            return functions.add(a, b);
        }

        @Override
        public void close() {}
    }

    private record Wrapper(Functions functions, Owner owner) implements Adder {
        @Override
        public void work(int steps) {
            functions.work(steps);
        }

        @Override
        public Token newToken() {
            return owner.own(Token.class, _ -> new PlainToken(functions));
        }

        @Override
        public int add(int a, int b) {
            return functions.add(a, b);
        }

        @Override
        public int addLeaf(int a, int b) {
            return functions.addLeaf(a, b);
        }
    }

    @Override
    public Declaration declare() {

        Bundle bundle = FrameworkUtil.getBundle(AdderProvider.class);
        return Declaration.of(bundle.getSymbolicName(), Adder.class)
                .withLibrary(Library.named("libadd.so").withLifetime(Library.Lifetime.UNLOADABLE));
    }

    @Override
    public void open(BackendContext context) {
        context.provide(Adder.class, new Wrapper(context.bind(Functions.class), context));
    }
}
