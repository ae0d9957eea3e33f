/** The example's contract. Its bundle is apart from every backend's, so that consumers outlast those. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.example.checksum;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
