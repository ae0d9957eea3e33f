/** The annotation processor. It writes source that a person could have written, and never runs in a container. */
@NullMarked
package org.backplane.codegen;

import org.jspecify.annotations.NullMarked;
