package org.backplane.api;

import java.util.Optional;

/**
 * One reason why a generation that no longer serves has not ended.
 *
 * @param generation its {@link GenerationStatus#id()}
 * @param bundle the symbolic name of the bundle that made the object or the call, where that can be told
 * @param what for people, such as {@code 2 Stream objects} or {@code a call on the thread worker-3}
 */
public record Holder(long generation, Optional<String> bundle, String what) {}
