/** The contract for transfer agents. */
@Export
@Version("1.1.0")
@NullMarked
package org.backplane.transfer;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
