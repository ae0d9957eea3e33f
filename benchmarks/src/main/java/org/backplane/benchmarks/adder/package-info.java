/** The contract that the benchmarks call. */
@NullMarked
package org.backplane.benchmarks.adder;

import org.jspecify.annotations.NullMarked;
