/**
 * What a transfer backend implements. {@link org.backplane.transfer.spi.CheckedAgents} has every check and lifetime, so
 * an {@link org.backplane.transfer.spi.Engine} only moves bytes.
 *
 * <p><b>Provisional:</b> any release may change it, and gives it a new major version if that breaks a backend.
 */
@Export(attribute = {"status=provisional", "mandatory:=status"})
@Version("1.0.0")
@NullMarked
package org.backplane.transfer.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
