/** Data from a buffer through a kernel to a collective. */
@NullMarked
package org.backplane.example.kernelreduce;

import org.jspecify.annotations.NullMarked;
