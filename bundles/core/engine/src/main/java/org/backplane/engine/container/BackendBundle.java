package org.backplane.engine.container;

import java.io.IOException;
import java.net.URL;
import java.util.Map;
import org.backplane.api.BackendService;
import org.backplane.api.LibraryVersion;
import org.backplane.spi.Declaration;

/** The unit in which a backend is deployed, with its classes and the libraries that it carries. It is thread-safe. */
public interface BackendBundle {
    /** Returns a number that stays the same when the bundle is updated. */
    long id();

    String name();

    /** Returns the bundle's version, which stands for that of a backend that reports none. */
    LibraryVersion version();

    /** Returns the libraries that it carries for this platform, by file name. */
    Map<String, URL> libraries();

    /** Returns a checksum of its own classes. */
    long classChecksum() throws IOException;

    /** Loads its classes now, so that a call which outlasts an update of the bundle lacks none. */
    void preloadClasses() throws IOException;

    CallerLookup callers();

    /** Returns the properties of a generation's service, which requirements are matched against. */
    Map<String, Object> serviceProperties(Declaration declaration, GenerationInfo generation);

    /** Prepares the registration of a backend's service through this bundle. Nothing is registered yet. */
    ServicePublisher publisherOf(BackendService service);
}
