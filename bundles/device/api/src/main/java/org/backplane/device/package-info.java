/** Devices, buffers, streams and events, the same for every vendor. */
@Export
@Version("1.1.0")
@NullMarked
package org.backplane.device;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
