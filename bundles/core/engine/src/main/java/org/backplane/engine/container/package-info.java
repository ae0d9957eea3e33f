/**
 * What the engine asks of the container that backends are deployed in.
 */
@NullMarked
package org.backplane.engine.container;

import org.jspecify.annotations.NullMarked;
