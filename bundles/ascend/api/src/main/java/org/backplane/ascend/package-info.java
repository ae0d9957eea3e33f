/** The contracts of the Ascend backends. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.ascend;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
