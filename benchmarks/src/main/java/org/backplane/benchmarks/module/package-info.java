/** What a call to a kernel module costs, against hand-written FFM and TVM-FFI's Python binding. */
@NullMarked
package org.backplane.benchmarks.module;

import org.jspecify.annotations.NullMarked;
