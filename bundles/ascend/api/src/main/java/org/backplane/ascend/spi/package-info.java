/** For backends over a library of CANN, Huawei's toolkit for Ascend cards. */
@Export
@Version("1.0.0")
@NullMarked
package org.backplane.ascend.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
