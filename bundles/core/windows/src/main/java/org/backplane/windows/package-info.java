/** The engine's adapter for Windows on x86-64. */
@NullMarked
package org.backplane.windows;

import org.jspecify.annotations.NullMarked;
