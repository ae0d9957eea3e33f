/** The TVM-FFI ABI in native memory: its layouts, its reference counts and its C functions. */
@NullMarked
package org.backplane.module.tvmffi.abi;

import org.jspecify.annotations.NullMarked;
