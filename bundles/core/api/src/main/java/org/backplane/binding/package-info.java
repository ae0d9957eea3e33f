/** The annotations that describe a C API, from which the annotation processor writes plain FFM code. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.binding;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
