package org.backplane.binding;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a function that is called with no thread-state transition, which about halves the cost of the call. Heap
 * segments and primitive arrays are passed without a copy.
 *
 * <p>The garbage collector waits for such a call, so the function must be short and never block, lock or call back.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.METHOD)
public @interface Leaf {}
