/** The CUDA runtime API, for code that exchanges raw handles with libraries built on it. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.nvidia.runtime;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
