package org.backplane.engine.container;

import java.util.List;
import org.backplane.api.BackendListener;

/** The listeners to events about backends, which come and go. */
public interface BackendListeners {
    List<BackendListener> current();
}
