/** Dynamic calls, and the values, objects and errors that cross between Java and kernels. */
@NullMarked
package org.backplane.module.tvmffi.call;

import org.jspecify.annotations.NullMarked;
