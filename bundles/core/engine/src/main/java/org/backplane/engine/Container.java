package org.backplane.engine;

import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.BackendListeners;
import org.backplane.engine.container.ProbeClassPath;
import org.backplane.engine.load.PrivateCopies;
import org.backplane.runtime.LibraryCopies;

/** The container that the engine runs in. Each backend's bundle is met as a {@link BackendBundle}. */
public interface Container extends BackendListeners, ProbeClassPath {
    /** Adapts the private copies to the interface that backends know, which names the container's own type of bundle. */
    LibraryCopies copiesForBackends(PrivateCopies copies);
}
