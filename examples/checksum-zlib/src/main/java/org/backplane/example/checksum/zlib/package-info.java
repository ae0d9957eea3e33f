/** A native backend in its three layers: the binding, the checked wrapper and the provider. */
@NullMarked
package org.backplane.example.checksum.zlib;

import org.jspecify.annotations.NullMarked;
