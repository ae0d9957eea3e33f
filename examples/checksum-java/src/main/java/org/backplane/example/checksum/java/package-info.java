/** A backend with no native library, which serves while zlib is away. */
@NullMarked
package org.backplane.example.checksum.java;

import org.jspecify.annotations.NullMarked;
