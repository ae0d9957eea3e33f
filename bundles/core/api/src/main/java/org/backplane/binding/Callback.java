package org.backplane.binding;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks an interface with one method, which native code calls through a function pointer.
 *
 * <p>As a parameter, the pointer is valid during that call alone, and the first exception that the callback throws is
 * thrown when the call returns. For a pointer that the library keeps, use {@link Upcall}. No exception ever reaches
 * native code.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.TYPE)
public @interface Callback {
    /** What native code gets back when the callback has thrown or is closed. For a pointer that is {@code NULL}. */
    long onFailure() default 0;
}
