package org.backplane.resolver;

import java.util.Optional;
import java.util.function.Function;
import org.backplane.runtime.LibraryCopies;

/**
 * What a backend gets from the container that it runs in.
 *
 * @param self gives the forwarder of a contract that follows the backend being loaded, or nothing in the probe
 * @param copies nothing in the probe
 */
record Surroundings(Settings settings, Function<Class<?>, Optional<Object>> self, Optional<LibraryCopies> copies) {
    /** The probe has no container, and only the environment for settings. */
    static Surroundings ofProbe() {
        return new Surroundings(
                new Settings(System::getProperty, System::getenv), _ -> Optional.empty(), Optional.empty());
    }
}
