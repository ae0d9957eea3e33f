/** Transfers within one JVM and to files. */
@NullMarked
package org.backplane.transfer.local;

import org.jspecify.annotations.NullMarked;
