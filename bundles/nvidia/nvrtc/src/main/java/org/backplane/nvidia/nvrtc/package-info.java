/** The {@code nvrtc} backend. */
@NullMarked
package org.backplane.nvidia.nvrtc;

import org.jspecify.annotations.NullMarked;
