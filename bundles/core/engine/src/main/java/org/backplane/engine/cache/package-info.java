/**
 * The private folder on disk that holds copies of libraries, probes and verdicts.
 */
@NullMarked
package org.backplane.engine.cache;

import org.jspecify.annotations.NullMarked;
