/** The element type and the tensor description that kernels, models, cuDNN, collectives and transfers share. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.tensor;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
