/** The transfer commands. */
@NullMarked
package org.backplane.transfer.shell;

import org.jspecify.annotations.NullMarked;
