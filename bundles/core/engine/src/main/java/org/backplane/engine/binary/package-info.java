/** What the readers of ELF and PE files share. */
@NullMarked
package org.backplane.engine.binary;

import org.jspecify.annotations.NullMarked;
