/** One open library: its modules, its context symbols, and what it needs of the runtimes. */
@NullMarked
package org.backplane.module.tvmffi.library;

import org.jspecify.annotations.NullMarked;
