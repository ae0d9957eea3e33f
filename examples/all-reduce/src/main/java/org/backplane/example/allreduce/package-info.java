/** An all-reduce on whichever backend is present. */
@NullMarked
package org.backplane.example.allreduce;

import org.jspecify.annotations.NullMarked;
