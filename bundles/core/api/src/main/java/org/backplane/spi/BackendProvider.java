package org.backplane.spi;

import org.backplane.api.BackendUnavailableException;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The service with which a bundle declares a backend, usually a Declarative Services component.
 *
 * <p>The core finds and inspects the declared library, and tries it in a child process: there it makes the provider with
 * its public constructor that takes nothing, calls {@link #open} and runs the check. Only then does it open the library
 * in this JVM, call {@code open} again, and register the {@code BackendService}. A provider that cannot run without the
 * framework has its check run in this JVM instead, where a crash is fatal.
 *
 * <p>When a step fails the bundle stays active, and the findings explain why.
 * Unregistering the provider waits for running calls and closes the backend's live objects.
 */
@ConsumerType
public interface BackendProvider {
    /** Describes the backend. It is called once, and must not load anything native. */
    Declaration declare();

    /**
     * Makes one generation: binds the library and provides each declared contract. It is called on a thread of the
     * core for every load, while earlier generations may still be in use, so keep no state in the provider.
     *
     * @throws BackendUnavailableException to refuse the library with findings of the backend's own
     * @throws Exception anything else becomes a {@code CHECK_FAILED} finding
     */
    void open(BackendContext context) throws Exception;
}
