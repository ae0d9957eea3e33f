/** The contracts of the NVIDIA backends. */
@Export
@Version("1.1.0")
@NullMarked
package org.backplane.nvidia;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
