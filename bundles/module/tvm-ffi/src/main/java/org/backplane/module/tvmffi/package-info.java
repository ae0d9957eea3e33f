/** The backend {@code modules}. */
@NullMarked
package org.backplane.module.tvmffi;

import org.jspecify.annotations.NullMarked;
