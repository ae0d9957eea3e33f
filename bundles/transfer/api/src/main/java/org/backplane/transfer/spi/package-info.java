/**
 * What a transfer backend implements. {@link org.backplane.transfer.spi.CheckedAgents} has every check and lifetime, so
 * an {@link org.backplane.transfer.spi.Engine} only moves bytes.
 *
 * <p><b>Provisional:</b> a later release may offer something better. What a built backend links to here stays.
 */
@Export(attribute = {"status=provisional", "mandatory:=status"})
@Version("1.0.0")
@NullMarked
package org.backplane.transfer.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
