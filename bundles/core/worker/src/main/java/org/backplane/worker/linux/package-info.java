/** All that workers need of Linux: sealed memory files, sockets with no name, and an end with the parent. */
@NullMarked
package org.backplane.worker.linux;

import org.jspecify.annotations.NullMarked;
