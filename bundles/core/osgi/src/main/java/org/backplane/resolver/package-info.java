/**
 * The engine's container on OSGi: trackers, the extender, service registrations, Configuration Admin and the log.
 */
@NullMarked
package org.backplane.resolver;

import org.jspecify.annotations.NullMarked;
