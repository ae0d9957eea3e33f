/** The {@code rtc:} commands. They use lasting services, so they are there to explain a missing backend too. */
@NullMarked
package org.backplane.nvidia.shell;

import org.jspecify.annotations.NullMarked;
