package org.backplane.resolver;

import org.osgi.framework.Bundle;

/** Where a generation came from, so that a dependent's probe can load it again in another process. */
record Origin(Bundle bundle, ProbeRequest.Step step) {}
