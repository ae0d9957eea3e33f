/** cuDNN: its backend descriptors with typed attributes, and short calls for a convolution and a matrix product. */
@Export
@Version("1.1.0")
@NullMarked
package org.backplane.nvidia.dnn;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
