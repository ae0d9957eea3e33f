/** What applications use: the resolver, the state of backends, and the errors that explain a missing one. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.api;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
