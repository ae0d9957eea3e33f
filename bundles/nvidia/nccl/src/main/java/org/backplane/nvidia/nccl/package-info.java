/** The backend over NCCL. */
@NullMarked
package org.backplane.nvidia.nccl;

import org.jspecify.annotations.NullMarked;
