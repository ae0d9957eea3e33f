/** What tests and benchmarks share. It is never shipped. */
@NullMarked
package org.backplane.testkit;

import org.jspecify.annotations.NullMarked;
