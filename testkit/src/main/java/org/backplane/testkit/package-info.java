/** Tests a backend in a real OSGi framework, with bundles and C libraries that are built on the fly. */
@NullMarked
package org.backplane.testkit;

import org.jspecify.annotations.NullMarked;
