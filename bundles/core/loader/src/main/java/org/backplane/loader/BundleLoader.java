package org.backplane.loader;

import java.io.File;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.runtime.Log;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ServiceScope;

/** The loader as one bundle sees it, which closes what that bundle leaves open. */
@Component(scope = ServiceScope.BUNDLE)
public sealed class BundleLoader implements NativeLoader permits StandaloneLoader {
    private final HandleCache cache;
    private final Set<LibraryReference> open = ConcurrentHashMap.newKeySet();
    private volatile boolean stopped;

    @Activate
    public BundleLoader(@Reference HandleCache cache) {
        this.cache = cache;
    }

    @Override
    public NativeLibrary open(Path file) {
        requireRunning();
        return track(cache.open(file));
    }

    @Override
    public NativeLibrary open(String name) {
        requireRunning();
        return name.contains("/") || name.contains(File.separator) ? open(Path.of(name)) : track(cache.open(name));
    }

    @Override
    public Optional<NativeLibrary> attach(String name) {
        requireRunning();
        return cache.attach(name).map(this::track);
    }

    private NativeLibrary track(HandleCache.Entry entry) {
        LibraryReference reference = new LibraryReference(entry, open::remove);
        open.add(reference);
        if (stopped) {
            reference.close();
        }
        requireRunning();
        return reference;
    }

    private void requireRunning() {
        if (stopped) {
            throw new IllegalStateException("this NativeLoader was released or has stopped: get the service again");
        }
    }

    @Deactivate
    void stop() {
        stopped = true;
        for (LibraryReference reference : open) {
            try {
                reference.closeForHolder();
            } catch (RuntimeException e) {
                Log.get().log(Level.WARNING, "{0} stays loaded: {1}", reference, e.getMessage());
            }
        }
    }
}
