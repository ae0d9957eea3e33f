/**
 * Each backend's state, its transitions, and the lock that guards them.
 */
@NullMarked
package org.backplane.engine.state;

import org.jspecify.annotations.NullMarked;
