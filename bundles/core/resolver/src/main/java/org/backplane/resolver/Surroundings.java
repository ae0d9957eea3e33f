package org.backplane.resolver;

import java.util.Optional;
import java.util.function.Function;

/**
 * What a backend gets from the container that it runs in.
 *
 * @param self gives the forwarder of a contract that follows the backend being loaded, or nothing in the probe
 */
record Surroundings(Settings settings, Function<Class<?>, Optional<Object>> self) {
    /** The probe has no container, and only the environment for settings. */
    static Surroundings ofProbe() {
        return new Surroundings(new Settings(System::getProperty, System::getenv), _ -> Optional.empty());
    }
}
