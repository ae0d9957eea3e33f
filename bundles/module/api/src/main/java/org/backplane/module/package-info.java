/** The contract for modules of compiled kernels and models. */
@Export
@Version("1.1.0")
@NullMarked
package org.backplane.module;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
