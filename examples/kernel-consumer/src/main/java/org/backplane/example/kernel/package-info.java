/** A consumer of a kernel that is deployed as a bundle. */
@NullMarked
package org.backplane.example.kernel;

import org.jspecify.annotations.NullMarked;
