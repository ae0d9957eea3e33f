/** What the backends over CANN, Huawei's toolkit for Ascend cards, share. It is not exported: each carries a copy. */
@NullMarked
package org.backplane.ascend.cann;

import org.jspecify.annotations.NullMarked;
