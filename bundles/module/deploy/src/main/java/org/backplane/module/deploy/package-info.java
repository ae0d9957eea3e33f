/** Kernel libraries in a deploy folder: the distribution's, or Karaf's. */
@NullMarked
package org.backplane.module.deploy;

import org.jspecify.annotations.NullMarked;
