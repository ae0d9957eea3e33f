package org.backplane.engine.generation;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.Workers;

/**
 * What a backend gets from the container that it runs in.
 *
 * @param self gives the forwarder of a contract that follows the backend being loaded, or nothing in the probe
 * @param copies nothing in the probe or a worker
 * @param workers likewise
 * @param admit prepares the process for a file beside the main library, and returns why that could not be unloaded
 * @param replaceWorker nothing, unless this is a worker
 */
public record BackendEnvironment(
        Settings settings,
        CacheFolder cache,
        Function<Class<?>, Optional<Object>> self,
        Optional<LibraryCopies> copies,
        Optional<Workers> workers,
        Function<Path, List<Finding>> admit,
        Optional<Consumer<String>> replaceWorker) {
    /** The probe has no container: only the settings that it is sent, and the environment. */
    public static BackendEnvironment ofProbe(Map<String, String> given, OperatingSystem system) {
        Settings settings = new Settings(given::get, System::getenv);
        return new BackendEnvironment(
                settings,
                new CacheFolder(settings, system),
                _ -> Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                _ -> List.of(),
                Optional.empty());
    }
}
