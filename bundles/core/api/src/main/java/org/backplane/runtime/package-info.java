/**
 * The call path and FFM support. It is exported for generated code and the core; hand-written backends and
 * applications have no use for it.
 */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.runtime;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
