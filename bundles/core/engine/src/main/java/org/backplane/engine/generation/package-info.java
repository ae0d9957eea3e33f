/**
 * One load of a backend: what it provides, what it has acquired, and the context that its provider fills in.
 */
@NullMarked
package org.backplane.engine.generation;

import org.jspecify.annotations.NullMarked;
