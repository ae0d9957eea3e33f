/**
 * <b>Not for users.</b> The API is {@code org.backplane.api}, {@code spi}, {@code binding} and {@code command}.
 *
 * <p>This is the call path and FFM support. It is exported only because the classes that the annotation processor
 * writes into other bundles call it. What they call stays compatible within a major version, and everything else may
 * change or go in any release.
 *
 * <p>Of Backplane's own bundles, the core and the kernel modules' runtime use all of it, other backends only
 * {@code Ffm} and {@code Log}, and contracts none.
 */
@Export(attribute = "usage=internal")
@Version("1.0.0")
@NullMarked
package org.backplane.runtime;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
