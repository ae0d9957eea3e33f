/** Turns any {@code Command} service into a Gogo command. */
@NullMarked
package org.backplane.shell.gogo;

import org.jspecify.annotations.NullMarked;
