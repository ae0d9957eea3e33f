package org.backplane.engine.container;

import java.util.List;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;

/** One registered {@link BackendProvider}, with what it declared and the bundle that it came from. */
public record Provider(BackendProvider service, Declaration declaration, BackendBundle bundle) {
    public String name() {
        return declaration.name();
    }

    public List<String> contractNames() {
        return declaration.contracts().stream().map(Class::getName).toList();
    }

    @Override
    public String toString() {
        return bundle.name() + " [" + bundle.id() + "]";
    }
}
