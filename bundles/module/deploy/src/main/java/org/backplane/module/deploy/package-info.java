/** Kernel libraries in a folder that Felix File Install watches: the distribution's {@code deploy}, or Karaf's. */
@NullMarked
package org.backplane.module.deploy;

import org.jspecify.annotations.NullMarked;
