/** Compares a binding with its vendor's headers, with no device and without loading the library. */
@NullUnmarked
package org.backplane.testkit.abi;

import org.jspecify.annotations.NullUnmarked;
