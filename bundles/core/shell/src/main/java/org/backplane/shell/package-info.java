/** The {@code backend:} commands, and how any {@code Command} service is run. Each shell's bundle carries a copy. */
@NullMarked
package org.backplane.shell;

import org.jspecify.annotations.NullMarked;
