/** Named modules, their generations, and the handles that follow them through swaps. */
@NullMarked
package org.backplane.module.tvmffi.registry;

import org.jspecify.annotations.NullMarked;
