/** Shell commands that are independent of the shell: register a {@link org.backplane.command.Command} as a service. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.command;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
