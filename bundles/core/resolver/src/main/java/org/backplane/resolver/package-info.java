/**
 * The resolver.
 *
 * <p>All mutable state is under the one lock of {@link org.backplane.resolver.Registry}. No backend code, native code
 * or service event runs under it, and a call takes it only when a gate has refused that call.
 */
@NullMarked
package org.backplane.resolver;

import org.jspecify.annotations.NullMarked;
