/** The deployment of the kernels that bundles carry. */
@NullMarked
package org.backplane.module.tvmffi.bundles;

import org.jspecify.annotations.NullMarked;
