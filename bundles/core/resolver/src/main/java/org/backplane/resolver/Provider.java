package org.backplane.resolver;

import java.util.List;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.osgi.framework.Bundle;

/** One registered {@link BackendProvider}, with what it declared and the bundle that it came from. */
record Provider(BackendProvider service, Declaration declaration, Bundle bundle) {
    String name() {
        return declaration.name();
    }

    List<String> contractNames() {
        return declaration.contracts().stream().map(Class::getName).toList();
    }

    @Override
    public String toString() {
        return bundle.getSymbolicName() + " [" + bundle.getBundleId() + "]";
    }
}
