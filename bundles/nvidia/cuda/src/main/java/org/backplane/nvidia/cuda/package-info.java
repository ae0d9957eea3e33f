/** The backend over the CUDA driver. */
@NullMarked
package org.backplane.nvidia.cuda;

import org.jspecify.annotations.NullMarked;
