/** Backplane in an application's JUnit tests: see {@link org.backplane.embedded.junit.BackplaneExtension}. */
@NullMarked
package org.backplane.embedded.junit;

import org.jspecify.annotations.NullMarked;
