/**
 * The trial of a library in a child process, and the cache of its verdicts.
 */
@NullMarked
package org.backplane.engine.probe;

import org.jspecify.annotations.NullMarked;
