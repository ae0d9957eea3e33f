/** Reads a library and its dependency tree as glibc would, without running any of it. Every byte read is untrusted. */
@NullMarked
package org.backplane.linux.elf;

import org.jspecify.annotations.NullMarked;
