/** Backplane inside a plain Java program: see {@link org.backplane.embedded.Backplane}. */
@NullMarked
package org.backplane.embedded;

import org.jspecify.annotations.NullMarked;
