package org.backplane.ascend;

import org.backplane.api.Contract;
import org.backplane.api.NativeCallException;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.collective.Communicator;
import org.osgi.annotation.versioning.ProviderType;

/**
 * HCCL's resource functions, for those who write communication operators of their own. It is thread-safe.
 *
 * <p>CANN releases differ in which of them they have. One that is missing throws {@link UnsupportedFunctionException},
 * and the rest work.
 */
@Contract(stateful = true)
@ProviderType
public interface Hccl {
    /** Returns whether the library has the function. A chip may still refuse it, with a {@link NativeCallException}. */
    boolean supports(HcclFunction function);

    /**
     * Returns a view of a communicator's resources, which is closed with it.
     *
     * @throws IllegalArgumentException if it is not a communicator of {@code hccl}
     */
    HcclResources resources(Communicator communicator);
}
