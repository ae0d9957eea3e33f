/** The shell: Gogo's sessions, and the console on a terminal. */
@NullMarked
package org.backplane.launcher.shell;

import org.jspecify.annotations.NullMarked;
