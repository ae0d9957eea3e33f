/**
 * <b>Promised to nobody:</b> the call path, and what Backplane's own bundles share.
 *
 * <p>Other bundles may use it only through the classes that the annotation processor writes into them. What the classes of a release link to stays, so a bundle that has them needs no rebuild.
 *
 * <p>Of Backplane's own bundles, the core and the kernel modules' runtime use all of it, other backends only
 * {@code Ffm} and {@code Log}, and contracts none. What allocates memory that may go to a worker uses {@code ShareableMemory} too.
 */
@Export(attribute = {"status=internal", "mandatory:=status"})
@Version("1.1.0")
@NullMarked
package org.backplane.runtime;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
