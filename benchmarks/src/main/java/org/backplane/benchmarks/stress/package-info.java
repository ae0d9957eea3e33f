/** The guard under jcstress. Maven only compiles these; {@code scripts/stress} runs them. */
@NullMarked
package org.backplane.benchmarks.stress;

import org.jspecify.annotations.NullMarked;
