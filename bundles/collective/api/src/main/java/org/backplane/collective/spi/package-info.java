/** For backends: checked {@code Collectives} over a vendor's raw calls. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.collective.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
