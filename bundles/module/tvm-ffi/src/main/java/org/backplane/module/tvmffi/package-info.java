/** TVM-FFI library modules, and the backend over their runtime. */
@NullMarked
package org.backplane.module.tvmffi;

import org.jspecify.annotations.NullMarked;
