/** A worker's life: its process, the programs that it runs, its death and its successor. */
@NullMarked
package org.backplane.worker;

import org.jspecify.annotations.NullMarked;
