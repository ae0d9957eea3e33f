/** Benchmarks of the NVIDIA backends, which {@code scripts/gpu-kit} carries to a host with a GPU. */
@NullMarked
package org.backplane.benchmarks.gpu;

import org.jspecify.annotations.NullMarked;
