/** How a memory segment reaches the other process: in place if it is shared, and otherwise as a staged copy. */
@NullMarked
package org.backplane.worker.memory;

import org.jspecify.annotations.NullMarked;
