package org.backplane.api;

import java.util.List;
import java.util.Optional;

/** A change in the resolver, as a {@link BackendListener} receives it. */
public sealed interface BackendEvent {
    /** A backend was declared, or its state or findings changed. */
    record StateChanged(String backend, BackendStatus.State state, List<Finding> findings) implements BackendEvent {}

    /** A backend's bundle took its declaration away. */
    record Withdrawn(String backend) implements BackendEvent {}

    /** A generation began to serve or to drain, or has ended. */
    record GenerationChanged(String backend, GenerationStatus generation) implements BackendEvent {}

    /** A contract's lasting service now forwards to another backend, or to none. */
    record SelectionChanged(String contract, Optional<String> backend) implements BackendEvent {}
}
