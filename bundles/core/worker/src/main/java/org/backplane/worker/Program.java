package org.backplane.worker;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.backplane.spi.Owner;

/**
 * A {@link WorkerProgram} as the parent describes it.
 *
 * @param name the backend or the module, for messages
 * @param classPath a jar with its classes and all that they need. It must outlast the worker.
 * @param request is sent to each process that the worker has
 * @param services the interfaces that the program implements for the parent
 * @param values the classes that cross and no signature of those names, with those of the request and the report
 * @param owner has the live objects that come of its calls
 * @param self gives the object that stands for one of the services in a value, as the accelerator does in a device
 */
public record Program(
        String name,
        Class<? extends WorkerProgram> main,
        Path classPath,
        Object request,
        List<Class<?>> services,
        List<Class<?>> values,
        Owner owner,
        Function<Class<?>, Object> self) {}
