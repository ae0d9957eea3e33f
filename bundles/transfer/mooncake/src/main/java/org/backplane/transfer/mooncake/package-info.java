/** The backend over the Mooncake transfer engine. */
@NullMarked
package org.backplane.transfer.mooncake;

import org.jspecify.annotations.NullMarked;
