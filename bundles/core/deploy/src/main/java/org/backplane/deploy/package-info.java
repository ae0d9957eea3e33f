/** The distribution's {@code deploy} and {@code etc} folders. Karaf has deployers of its own, and does not get this one. */
@NullMarked
package org.backplane.deploy;

import org.jspecify.annotations.NullMarked;
