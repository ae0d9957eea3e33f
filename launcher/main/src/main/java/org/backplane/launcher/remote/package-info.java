/** {@code backplane client} and its other end in the server, joined by a Unix socket in the state folder. */
@NullMarked
package org.backplane.launcher.remote;

import org.jspecify.annotations.NullMarked;
