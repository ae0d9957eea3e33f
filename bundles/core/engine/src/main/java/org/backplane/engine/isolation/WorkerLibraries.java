package org.backplane.engine.isolation;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.generation.GenerationResources;
import org.backplane.engine.generation.LoadStep;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.settings.Settings;
import org.backplane.spi.NativeLoader;
import org.backplane.worker.WorkerProgram;

/** Opens backends' libraries within a worker. Each is inspected there, since that depends on what the process has. */
final class WorkerLibraries {
    /** A worker ends with its generation, so nothing in it is drained. */
    private static final Duration DRAIN = Duration.ofDays(1);

    final OperatingSystem system;
    final NativeLoader loader = ServiceLoader.load(NativeLoader.class, ClassLoader.getSystemClassLoader())
            .findFirst()
            .orElseThrow();

    /** Makes the process's own folder the cache, so that a crash leaves nothing in the shared one. */
    final Settings ownFolder;

    private final Map<String, GenerationResources> opened = new HashMap<>();

    /** Takes the name of the operating system's class. */
    WorkerLibraries(String systemClass, WorkerProgram.Context context) throws ReflectiveOperationException {
        this.system = Class.forName(systemClass)
                .asSubclass(OperatingSystem.class)
                .getConstructor()
                .newInstance();
        this.ownFolder = new Settings(Map.of(Settings.CACHE, context.folder().toString())::get, _ -> null);
    }

    /** Opens a step's main library with all that it needs, unless that was done here before. */
    synchronized GenerationResources open(LoadStep step) {
        GenerationResources resources = opened.get(step.name());
        if (resources == null) {
            resources = new GenerationResources(step.name(), system, () -> DRAIN);
            Optional<Inspection> inspection =
                    step.libraries().reversed().stream().findFirst().map(this::prepare);
            List<Path> libraries = inspection.map(Inspection::loadOrder).orElse(List.of());
            try {
                resources.open(
                        loader,
                        new LoadStep(step.name(), step.provider(), libraries, step.environment(), step.global()));
            } catch (BackendUnavailableException e) {
                throw new BackendUnavailableException(
                        step.name(), inspection.orElseThrow(() -> e).explain(e.findings()));
            }
            opened.put(step.name(), resources);
        }
        return resources;
    }

    /** Prepares for a file that a backend opens beside its main library. Nothing in a worker is ever unloaded. */
    List<Finding> admit(Path file) {
        inspect(file).prepareProcess(text -> text);
        return List.of();
    }

    private Inspection prepare(Path file) {
        Inspection inspection = inspect(file);
        if (!Diagnosis.of(inspection.findings()).usable()) {
            throw new BackendUnavailableException(file.toString(), inspection.findings());
        }
        inspection.prepareProcess(text -> text);
        return inspection;
    }

    private Inspection inspect(Path file) {
        return system.inspect(file, loader, new CacheFolder(ownFolder, system));
    }
}
