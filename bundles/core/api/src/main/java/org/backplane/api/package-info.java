/**
 * What applications use: the resolver, the state of backends, and the errors that explain a missing one.
 *
 * <p>In this and every other promised package, a minor version may add constants to an enum, cases to a sealed type,
 * and components to a record, whose earlier constructors stay. So give each {@code switch} a default, and read records
 * by their accessors and not by patterns.
 */
@Export
@Version("1.1.0")
@NullMarked
package org.backplane.api;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
