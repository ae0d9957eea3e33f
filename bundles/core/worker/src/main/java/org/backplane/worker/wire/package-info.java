/** Which types cross between processes, and their bytes. */
@NullMarked
package org.backplane.worker.wire;

import org.jspecify.annotations.NullMarked;
