/** Turns any {@code Command} service into a Karaf command, which checks the user's role. */
@NullMarked
package org.backplane.shell.karaf;

import org.jspecify.annotations.NullMarked;
