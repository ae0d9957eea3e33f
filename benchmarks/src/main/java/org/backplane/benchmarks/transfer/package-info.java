/** Transfers through Backplane, beside the same NIXL driven from Python. Run it with {@code scripts/bench-transfer}. */
@NullMarked
package org.backplane.benchmarks.transfer;

import org.jspecify.annotations.NullMarked;
