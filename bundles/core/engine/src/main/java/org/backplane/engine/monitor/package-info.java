/**
 * Events, log lines and Flight Recorder events.
 */
@NullMarked
package org.backplane.engine.monitor;

import org.jspecify.annotations.NullMarked;
