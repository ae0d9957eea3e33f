/**
 * Settings from every source, and the operator's overrides of them.
 */
@NullMarked
package org.backplane.engine.settings;

import org.jspecify.annotations.NullMarked;
