package org.backplane.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks an interface for objects that a backend hands out and that hold native state, such as a stream.
 *
 * <p>The interface extends {@link AutoCloseable}. The annotation processor writes a handle class for it, which gives
 * every such object the same life cycle:
 *
 * <ul>
 *   <li>It keeps its generation mapped until it is closed, also after a library swap.
 *   <li>{@code close()} may be called twice, from any thread, and during a call. It closes children first, and the
 *       native state is released when the last running call has returned.
 *   <li>Use after {@code close()} throws {@link IllegalStateException}, and use after its backend was stopped or
 *       disabled throws {@link BackendRetiredException}.
 *   <li>An object that is collected without having been closed is released, and reported in the log.
 * </ul>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface LiveObject {}
