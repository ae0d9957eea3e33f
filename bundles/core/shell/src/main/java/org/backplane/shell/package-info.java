/** The {@code backend:} commands, and what turns any {@code Command} service into a Gogo command. */
@NullMarked
package org.backplane.shell;

import org.jspecify.annotations.NullMarked;
