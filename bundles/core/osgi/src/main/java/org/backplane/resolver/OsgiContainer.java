package org.backplane.resolver;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.api.BackendListener;
import org.backplane.engine.Container;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.load.PrivateCopies;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.LibraryCopy;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.util.tracker.ServiceTracker;

/** The framework as the engine sees it. */
final class OsgiContainer implements Container {
    private final BundleContext context;
    private final List<Bundle> core;
    private final ServiceTracker<BackendListener, BackendListener> listeners;

    OsgiContainer(BundleContext context, Bundle loader) {
        this.context = context;
        this.core = List.of(context.getBundle(), loader);
        this.listeners = new ServiceTracker<>(context, BackendListener.class, null);
        listeners.open();
    }

    @Override
    public List<BackendListener> current() {
        return List.of(listeners.getServices(new BackendListener[0]));
    }

    @Override
    public void write(List<BackendBundle> bundles, Path jar) throws IOException {
        BundleFiles.writeClassPath(
                Stream.concat(core.stream(), bundles.stream().map(each -> ((OsgiBundle) each).bundle()))
                        .toList(),
                jar);
    }

    @Override
    public LibraryCopies copiesForBackends(PrivateCopies copies) {
        return new LibraryCopies() {
            @Override
            public LibraryCopy of(Path file) {
                return copies.of(file);
            }

            @Override
            public LibraryCopy of(Bundle bundle, String fileName) {
                return copies.of(new OsgiBundle(bundle, context), fileName);
            }
        };
    }

    void preloadCore() throws IOException {
        for (Bundle bundle : core) {
            ClassPreloader.preload(bundle);
        }
    }

    void close() {
        listeners.close();
    }
}
