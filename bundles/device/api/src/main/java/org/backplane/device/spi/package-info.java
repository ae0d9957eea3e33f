/**
 * For backends: a checked {@code Accelerator} over a vendor's raw calls, and the way to queue a library's own work on its
 * streams.
 *
 * <p><b>Provisional:</b> any release may change it, and gives it a new major version if that breaks a backend.
 */
@Export(attribute = {"status=provisional", "mandatory:=status"})
@Version("1.1.0")
@NullMarked
package org.backplane.device.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
