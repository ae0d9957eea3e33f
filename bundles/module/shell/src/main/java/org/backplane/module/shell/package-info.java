/** The module commands. */
@NullMarked
package org.backplane.module.shell;

import org.jspecify.annotations.NullMarked;
