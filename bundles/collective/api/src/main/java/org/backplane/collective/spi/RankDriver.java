package org.backplane.collective.spi;

import java.util.Optional;
import org.backplane.api.BackplaneException;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.Submission;
import org.osgi.annotation.versioning.ConsumerType;

/** Unsafe: a vendor's calls for one rank of one communicator, on raw addresses. */
@ConsumerType
public interface RankDriver {
    boolean supports(DataType type, Reduction reduction);

    /** Queues a checked operation. It is called by one platform thread at a time, with the device current. */
    void enqueue(Submission work, Operation operation);

    /** See {@link Communicator#asyncError}. It is called on any thread, also during {@link #enqueue}. */
    Optional<BackplaneException> asyncError();

    /** See {@link Communicator#abort}. It is called on any thread, also during {@link #enqueue}, and maybe again. */
    boolean abort(PendingWork work);

    /** Waits for the queued work, and frees the communicator. It is the last call, and is made on any thread. */
    void destroy(PendingWork work);
}
