/**
 * Where CUDA is installed, and which packages install it. The NVIDIA backends share this.
 *
 * <p><b>Internal:</b> any release may change it.
 */
@Export(attribute = {"status=internal", "mandatory:=status"})
@Version("1.0.0")
@NullMarked
package org.backplane.nvidia.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
