/** Calls between a parent and its worker, in both directions, and the objects that those refer to. */
@NullMarked
package org.backplane.worker.channel;

import org.jspecify.annotations.NullMarked;
