package org.backplane.binding;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks an interface that mirrors a C API. Each abstract method calls the C function of the same name.
 *
 * <table>
 *   <caption>Types</caption>
 *   <tr><th>Java</th><th>C</th></tr>
 *   <tr><td>a primitive other than {@code char}</td><td>the type of that size</td></tr>
 *   <tr><td>{@code MemorySegment}</td><td>any pointer</td></tr>
 *   <tr><td>{@code String}</td><td>{@code const char *} in UTF-8, copied and never freed</td></tr>
 *   <tr><td>an array</td><td>a pointer to copies of its elements; see {@link Out}</td></tr>
 *   <tr><td>a {@link Struct} record</td><td>the struct, {@link ByValue} or {@link ByPointer}</td></tr>
 *   <tr><td>a {@link Callback} or an {@link Upcall}</td><td>a function pointer</td></tr>
 * </table>
 *
 * <p>Where a type is marked {@code @Nullable}, null stands for {@code NULL}. A binding is as unchecked as C: keep it
 * private to its backend, behind a wrapper that checks sizes and status codes.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.TYPE)
public @interface Binding {}
