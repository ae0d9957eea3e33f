/** The backend over the CUDA runtime. */
@NullMarked
package org.backplane.nvidia.cudart;

import org.jspecify.annotations.NullMarked;
