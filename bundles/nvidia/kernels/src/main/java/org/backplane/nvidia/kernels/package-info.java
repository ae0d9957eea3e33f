/** The manager of kernels that are compiled at run time. */
@NullMarked
package org.backplane.nvidia.kernels;

import org.jspecify.annotations.NullMarked;
