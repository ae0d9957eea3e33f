package org.backplane.collective.spi;

import java.util.List;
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

    /** Returns whether {@link #supports} knows the FP8 types. Those that are only moved always come as bytes. */
    default boolean knowsFloat8() {
        return false;
    }

    /** Returns whether {@link #supports} knows {@link Reduction#AVERAGE}. */
    default boolean knowsAverage() {
        return false;
    }

    /** Throws {@link UnsupportedOperationException} if the device does not perform this kind of operation. */
    default void requirePerformed(Operation.Kind kind) {}

    /** Queues a checked operation. It is called by one platform thread at a time, with the device current. */
    void enqueue(Submission work, Operation operation);

    /**
     * Queues two or more operations, as {@link #enqueue} does one. The collectives come first. The sends and receives
     * must not wait for each other, so by default several of those are refused.
     */
    default void enqueueGroup(Submission work, List<Operation> operations) {
        if (operations.stream().filter(Operation::isPointToPoint).count() > 1) {
            throw new UnsupportedOperationException(
                    "this backend cannot send and receive in a group: queue those one by one");
        }
        operations.forEach(operation -> enqueue(work, operation));
    }

    /** See {@link Communicator#asyncError}. It is called on any thread, also during {@link #enqueue}. */
    Optional<BackplaneException> asyncError();

    /** See {@link Communicator#abort}. It is called on any thread, also during {@link #enqueue}, and maybe again. */
    boolean abort(PendingWork work);

    /** Waits for the queued work as a close begins. {@link #abort} and {@link #asyncError} may be called meanwhile. */
    default void drain(PendingWork work) {
        work.await();
    }

    /** Frees the communicator, after {@link #drain}. It is the last call, and is made on any thread. */
    void destroy(PendingWork work);
}
