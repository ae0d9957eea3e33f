package org.backplane.module.shell;

import java.util.List;
import org.backplane.api.BackplaneException;
import org.backplane.command.Command;
import org.backplane.command.Usage;
import org.backplane.module.ModuleStatus;
import org.backplane.module.Modules;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** Registers the {@code module:} commands. */
@Component(immediate = true)
public final class ModuleCommands {
    static final String NAME = "NAME";
    private static final String PATH = "PATH";

    private final Modules modules;
    private final List<ServiceRegistration<Command>> registrations;

    @Activate
    public ModuleCommands(BundleContext context, @Reference Modules modules) {
        this.modules = modules;
        Usage.Operand name = new Usage.Operand(NAME, false, this::names);
        List<Command> commands = List.of(
                Command.of(
                        Command.Role.ADMIN,
                        Usage.of(
                                "module:load",
                                "Load a kernel library under a name, or swap it in",
                                name,
                                Usage.Operand.required(PATH)),
                        given -> ModuleReports.info(modules.load(given.get(NAME), given.path(PATH)))),
                Command.of(
                        Command.Role.ADMIN,
                        Usage.of("module:unload", "Unload a kernel module once its calls have ended", name),
                        given -> ModuleReports.unloaded(modules.unload(given.get(NAME)))),
                Command.of(
                        Command.Role.VIEWER,
                        Usage.of("module:list", "List the kernel modules"),
                        _ -> ModuleReports.list(modules.list())),
                Command.of(
                        Command.Role.VIEWER,
                        Usage.of("module:info", "Show a kernel module's functions, imports and generations", name),
                        given -> ModuleReports.info(modules.status(given.get(NAME)))),
                Command.of(
                        Command.Role.ADMIN,
                        Usage.of(
                                "module:call",
                                "Call a kernel with numbers, true or false, text, and tensors such as 'f32[2,2]:1,2,3,4'",
                                name,
                                new Usage.Operand(KernelCall.FUNCTION, false, this::functions),
                                new Usage.Operand(KernelCall.ARGUMENTS, true, List::of)),
                        given -> KernelCall.run(modules, given)));
        registrations = commands.stream()
                .map(command -> context.registerService(Command.class, command, null))
                .toList();
    }

    @Deactivate
    void stop() {
        registrations.forEach(ServiceRegistration::unregister);
    }

    private List<String> names() {
        return loaded().stream().map(ModuleStatus::name).toList();
    }

    private List<String> functions() {
        return loaded().stream()
                .flatMap(module -> module.parts().stream())
                .flatMap(part -> part.functions().stream())
                .distinct()
                .toList();
    }

    private List<ModuleStatus> loaded() {
        try {
            return modules.list();
        } catch (BackplaneException unavailable) {
            return List.of(); // Running the command will explain it.
        }
    }
}
