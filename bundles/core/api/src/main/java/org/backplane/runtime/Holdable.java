package org.backplane.runtime;

import org.backplane.spi.Hold;
import org.osgi.annotation.versioning.ConsumerType;

/** The name under which generated code knows {@link Hold.Source}. */
@ConsumerType
public interface Holdable extends Hold.Source {
    @Override
    Hold<?> $hold();
}
