/**
 * For backends: a checked {@code Accelerator} over a vendor's raw calls, and the way to queue a library's own work on its
 * streams.
 *
 * <p><b>Provisional:</b> a later release may offer something better. What a built backend links to here stays.
 */
@Export(attribute = {"status=provisional", "mandatory:=status"})
@Version("1.1.0")
@NullMarked
package org.backplane.device.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
