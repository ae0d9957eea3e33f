/** The {@code NativeLoader} service, on the dynamic linker's own functions. */
@NullMarked
package org.backplane.loader;

import org.jspecify.annotations.NullMarked;
