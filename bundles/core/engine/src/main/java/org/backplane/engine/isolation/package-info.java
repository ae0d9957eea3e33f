/** Loads backends and modules in workers: the engine's side of that, and the programs that run there. */
@NullMarked
package org.backplane.engine.isolation;

import org.jspecify.annotations.NullMarked;
