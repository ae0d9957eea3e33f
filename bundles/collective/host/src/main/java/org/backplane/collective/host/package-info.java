/** Collectives for ranks that are threads of one JVM. */
@NullMarked
package org.backplane.collective.host;

import org.jspecify.annotations.NullMarked;
