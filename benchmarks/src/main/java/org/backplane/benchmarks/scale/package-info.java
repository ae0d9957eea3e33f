/** Whether costs stay flat with many modules and many threads, and what swaps do to the slowest calls. */
@NullMarked
package org.backplane.benchmarks.scale;

import org.jspecify.annotations.NullMarked;
