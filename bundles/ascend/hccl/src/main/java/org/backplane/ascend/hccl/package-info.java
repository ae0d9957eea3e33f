/** The backend over HCCL. */
@NullMarked
package org.backplane.ascend.hccl;

import org.jspecify.annotations.NullMarked;
