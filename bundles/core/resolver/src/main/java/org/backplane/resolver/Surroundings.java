package org.backplane.resolver;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.backplane.api.Finding;
import org.backplane.runtime.LibraryCopies;

/**
 * What a backend gets from the container that it runs in.
 *
 * @param self gives the forwarder of a contract that follows the backend being loaded, or nothing in the probe
 * @param copies nothing in the probe
 * @param admit prepares the process for a file beside the main library, and returns why that could not be unloaded
 */
record Surroundings(
        Settings settings,
        Function<Class<?>, Optional<Object>> self,
        Optional<LibraryCopies> copies,
        Function<Path, List<Finding>> admit) {
    /** The probe has no container, and only the settings that it is sent, and the environment. */
    static Surroundings ofProbe(Map<String, String> settings) {
        return new Surroundings(
                new Settings(settings::get, System::getenv), _ -> Optional.empty(), Optional.empty(), _ -> List.of());
    }
}
