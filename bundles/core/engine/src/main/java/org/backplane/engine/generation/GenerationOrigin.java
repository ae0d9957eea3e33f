package org.backplane.engine.generation;

import org.backplane.engine.container.BackendBundle;

/** Where a generation came from, so that a dependent's probe can load it again in another process. */
public record GenerationOrigin(BackendBundle bundle, LoadStep step) {}
