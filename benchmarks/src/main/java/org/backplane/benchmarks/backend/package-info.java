/** An ordinary backend with all three layers. It runs from a bundle of its own. */
@NullMarked
package org.backplane.benchmarks.backend;

import org.jspecify.annotations.NullMarked;
