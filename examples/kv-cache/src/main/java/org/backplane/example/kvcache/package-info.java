/** A prefill and a decode process that hand over a paged cache. */
@NullMarked
package org.backplane.example.kvcache;

import org.jspecify.annotations.NullMarked;
