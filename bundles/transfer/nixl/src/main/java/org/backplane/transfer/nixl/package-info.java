/** The backend over NIXL. */
@NullMarked
package org.backplane.transfer.nixl;

import org.jspecify.annotations.NullMarked;
