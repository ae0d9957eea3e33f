/** The {@code host} backend: an accelerator made of ordinary memory and threads. */
@NullMarked
package org.backplane.device.host;

import org.jspecify.annotations.NullMarked;
