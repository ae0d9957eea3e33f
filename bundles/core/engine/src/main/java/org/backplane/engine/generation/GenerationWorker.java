package org.backplane.engine.generation;

import java.util.List;
import org.backplane.api.Finding;

/** The worker that a generation is in, as the state machine sees it. It is thread-safe. */
public interface GenerationWorker {
    /** Returns why it is not healthy. This never waits. */
    List<Finding> findings();
}
