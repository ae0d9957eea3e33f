/** The settings for the Metatype Service. It is a bundle of its own, so that the core needs no such service. */
@NullMarked
package org.backplane.metatype;

import org.jspecify.annotations.NullMarked;
