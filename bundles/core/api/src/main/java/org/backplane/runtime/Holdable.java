package org.backplane.runtime;

import org.backplane.spi.Hold;
import org.osgi.annotation.versioning.ConsumerType;

/** What the generated handle of a live object implements, for {@link Hold#on}. The {@code $} keeps clear of its methods. */
@ConsumerType
public interface Holdable {
    Hold<?> $hold();
}
