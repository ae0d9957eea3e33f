/** Calls in the order of an accelerator's stream. */
@NullMarked
package org.backplane.module.tvmffi.stream;

import org.jspecify.annotations.NullMarked;
