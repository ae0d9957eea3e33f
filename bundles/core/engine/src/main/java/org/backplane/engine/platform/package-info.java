/**
 * What the engine asks of the operating system.
 */
@NullMarked
package org.backplane.engine.platform;

import org.jspecify.annotations.NullMarked;
