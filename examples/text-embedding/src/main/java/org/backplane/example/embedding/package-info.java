/** An HTTP service that embeds text with a compiled model. */
@NullMarked
package org.backplane.example.embedding;

import org.jspecify.annotations.NullMarked;
