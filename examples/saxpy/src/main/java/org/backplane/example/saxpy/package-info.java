/** A CUDA kernel from source to checked result. */
@NullMarked
package org.backplane.example.saxpy;

import org.jspecify.annotations.NullMarked;
