/** The benchmarks. */
@NullMarked
package org.backplane.benchmarks;

import org.jspecify.annotations.NullMarked;
