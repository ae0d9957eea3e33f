/**
 * The choice of the backend that a contract's calls go to.
 */
@NullMarked
package org.backplane.engine.select;

import org.jspecify.annotations.NullMarked;
