package org.backplane.shell.gogo;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.Function;
import org.backplane.command.Command;
import org.backplane.command.Usage;
import org.backplane.shell.Invocation;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * Registers a Gogo function for each {@link Command} service.
 *
 * <p>Its summary and completer are service properties of JDK types, so that a console can use them without being wired
 * to any bundle that may be refreshed under it.
 */
@Component(service = {})
public final class GogoBridge {
    private final BundleContext context;
    private final Map<Command, ServiceRegistration<Function>> functions =
            Collections.synchronizedMap(new IdentityHashMap<>());

    @Activate
    public GogoBridge(BundleContext context) {
        this.context = context;
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addCommand(Command command) {
        Usage usage = command.usage();
        String name = usage.name();
        UnaryOperator<List<String>> completer = words -> Invocation.complete(usage, words);
        Map<String, Object> properties = Map.of(
                "backplane.command.summary",
                usage.summary(),
                "backplane.command.completer",
                completer,
                CommandProcessor.COMMAND_SCOPE,
                name.substring(0, name.indexOf(':')),
                CommandProcessor.COMMAND_FUNCTION,
                new String[] {name.substring(name.indexOf(':') + 1)});
        // Gogo gives a Function the words as they were typed, where it would coerce a method's arguments.
        Function function = (session, words) -> {
            List<String> typed = words.stream().map(String::valueOf).toList();
            Invocation.run(command, typed, session.currentDir(), System.out::println);
            return null;
        };
        functions.put(
                command, context.registerService(Function.class, function, FrameworkUtil.asDictionary(properties)));
    }

    void removeCommand(Command command) {
        ServiceRegistration<Function> registration = functions.remove(command);
        if (registration != null) {
            registration.unregister();
        }
    }
}
