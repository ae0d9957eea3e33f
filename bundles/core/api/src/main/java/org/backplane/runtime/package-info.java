/**
 * <b>Not for users.</b> Applications and backends must not name anything here: their API is {@code org.backplane.api},
 * {@code spi}, {@code binding} and {@code command}.
 *
 * <p>This is the call path and FFM support. It is exported only because the classes that the annotation processor
 * writes into other bundles call it, as do Backplane's own bundles. What generated code calls stays compatible within
 * a major version. Everything else may change or go in any release.
 */
@Export(attribute = "usage=internal")
@Version("1.0.0")
@NullMarked
package org.backplane.runtime;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
