package org.backplane.binding;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Gives a function's exact symbol, and the library versions that have it.
 *
 * <p>Repeat it where the name depends on the version. Where the signature does, declare one method for each range and
 * choose with a {@link Supports} flag. Outside its ranges a method throws {@code UnsupportedFunctionException}, even
 * if the library exports that name. A range needs a {@link VersionSource} in the binding.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.METHOD)
@Repeatable(Symbol.Symbols.class)
public @interface Symbol {
    /** The symbol; by default the method's name. */
    String value() default "";

    /** The first version that has it, such as {@code "12.3"}. */
    String since() default "";

    /** The first version that no longer has it. */
    String before() default "";

    /** Holds repeated annotations. */
    @Documented
    @Retention(RetentionPolicy.CLASS)
    @Target(ElementType.METHOD)
    @interface Symbols {
        Symbol[] value();
    }
}
