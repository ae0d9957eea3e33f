/** Reads DLLs and their dependencies as Windows would resolve them, and runs none of their code. It is plain Java. */
@NullMarked
package org.backplane.windows.pe;

import org.jspecify.annotations.NullMarked;
