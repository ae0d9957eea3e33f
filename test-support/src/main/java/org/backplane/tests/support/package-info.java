/** What Backplane's own tests and benchmarks need of the checkout. It is not published. */
@NullUnmarked
package org.backplane.tests.support;

import org.jspecify.annotations.NullUnmarked;
