/** What modules get from the container: the settings, and the backends of the two runtimes. */
@NullMarked
package org.backplane.module.tvmffi.environment;

import org.jspecify.annotations.NullMarked;
