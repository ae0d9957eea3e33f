/** Java interfaces that are implemented with kernels. */
@NullMarked
package org.backplane.module.tvmffi.typed;

import org.jspecify.annotations.NullMarked;
