package org.backplane.benchmarks.backend;

import org.backplane.benchmarks.adder.Adder;
import org.backplane.binding.Binding;
import org.backplane.binding.Leaf;
import org.backplane.binding.Symbol;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the backend. */
@Component
public final class AdderProvider implements BackendProvider {
    @Binding
    interface Functions {
        int add(int a, int b);

        @Leaf
        @Symbol("add")
        int addLeaf(int a, int b);
    }

    private record Wrapper(Functions functions) implements Adder {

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
        return Declaration.of("adder", Adder.class)
                .withLibrary(Library.named("libadd.so").withLifetime(Library.Lifetime.UNLOADABLE));
    }

    @Override
    public void open(BackendContext context) {
        context.provide(Adder.class, new Wrapper(context.bind(Functions.class)));
    }
}
