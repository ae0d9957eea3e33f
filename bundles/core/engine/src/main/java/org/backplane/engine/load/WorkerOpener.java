package org.backplane.engine.load;

import java.nio.file.Path;
import java.util.List;
import org.backplane.api.Finding;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.GenerationResources;
import org.backplane.runtime.Workers;

/** Makes the generations whose implementation comes from a worker. It is thread-safe. */
public interface WorkerOpener {
    /** Returns whether a load belongs in a worker. */
    boolean isolates(LoadRequest load);

    /** Returns the warning for a load that stays in this JVM although {@code backplane.isolate} names it. */
    List<Finding> warnings(LoadRequest load);

    /**
     * Inspects, opens, binds and checks a library in a worker, which stands in for the probe.
     *
     * @param library its file, or none for a backend in Java
     * @param resources get the worker, and are the caller's to discard if this throws
     */
    BackendGeneration open(LoadRequest load, List<Path> library, GenerationResources resources);

    /** Hears that the settings have changed, or that a backend was swapped. */
    void changed();

    /** Returns the workers that a backend may start for generations of its own. */
    Workers workersOf(BackendBundle bundle);
}
