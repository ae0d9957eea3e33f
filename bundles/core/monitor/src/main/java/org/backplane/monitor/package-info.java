/** Health and call statistics: their commands, their MBeans, and the Felix health check. */
@NullMarked
package org.backplane.monitor;

import org.jspecify.annotations.NullMarked;
