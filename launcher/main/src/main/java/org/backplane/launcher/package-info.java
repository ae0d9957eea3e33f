/** The launcher. It runs outside the framework, so that no bundle update or refresh can pull it away. */
@NullMarked
package org.backplane.launcher;

import org.jspecify.annotations.NullMarked;
