/** The backend over AscendCL. */
@NullMarked
package org.backplane.ascend.runtime;

import org.jspecify.annotations.NullMarked;
