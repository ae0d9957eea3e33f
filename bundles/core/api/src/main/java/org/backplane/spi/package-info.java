/** What a backend is written against: its declaration, the context that it loads in, and the native loader. */
@Export
@Version("1.1.0")
@NullMarked
package org.backplane.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
