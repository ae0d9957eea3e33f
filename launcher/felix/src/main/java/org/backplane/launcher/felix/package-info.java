/** <b>Promised to nobody:</b> the framework that the launcher and {@code backplane-embedded} both start. */
@NullMarked
package org.backplane.launcher.felix;

import org.jspecify.annotations.NullMarked;
