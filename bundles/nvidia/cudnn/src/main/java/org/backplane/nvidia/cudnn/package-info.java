/** The backend over cuDNN. */
@NullMarked
package org.backplane.nvidia.cudnn;

import org.jspecify.annotations.NullMarked;
