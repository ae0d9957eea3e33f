/**
 * The steps from a backend's declaration to a generation: find, inspect, probe, open and bind.
 */
@NullMarked
package org.backplane.engine.load;

import org.jspecify.annotations.NullMarked;
