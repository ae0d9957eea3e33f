package org.backplane.runtime;

import java.time.Duration;
import java.util.function.Supplier;
import org.backplane.spi.BackendContext;
import org.osgi.annotation.versioning.ProviderType;

/** What the core's {@link BackendContext} also offers to a backend that has generations of its own, as modules do. */
@ProviderType
public interface CoreContext extends LibraryCopies.Source {
    /** Returns the current value of {@code backplane.swap.drain}, also after {@code open} has returned. */
    Supplier<Duration> drainLimit();

    /** Returns the workers, which outlast {@code open}. */
    Workers workers();
}
