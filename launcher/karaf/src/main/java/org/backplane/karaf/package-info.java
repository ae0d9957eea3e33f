/** Lets Karaf 4.4 keep track of its users on JDK 25: see {@link org.backplane.karaf.KarafAgent}. */
@NullMarked
package org.backplane.karaf;

import org.jspecify.annotations.NullMarked;
