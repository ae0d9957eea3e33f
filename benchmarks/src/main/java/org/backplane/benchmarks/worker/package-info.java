/** What a worker costs, beside a bare socket and beside the same kernels in process. */
@NullMarked
package org.backplane.benchmarks.worker;

import org.jspecify.annotations.NullMarked;
