/**
 * The engine's operating system on Linux with glibc.
 */
@NullMarked
package org.backplane.linux;

import org.jspecify.annotations.NullMarked;
