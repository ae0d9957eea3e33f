/**
 * The search for a backend's library, which lists files and opens none.
 */
@NullMarked
package org.backplane.engine.search;

import org.jspecify.annotations.NullMarked;
