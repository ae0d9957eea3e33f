package org.backplane.shell;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Command.Role;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** Registers the {@code backend:} commands. */
@Component(service = {})
public final class BackendCommands {
    private static final String NAME = "NAME";
    private static final String PATH = "PATH";

    private static final String NAME_OR_PATH = "NAME|PATH";
    private static final String NO_RUN = "--no-run";

    private final BackendResolver resolver;
    private final List<ServiceRegistration<Command>> registrations;

    @Activate
    public BackendCommands(BundleContext context, @Reference BackendResolver resolver) {
        this.resolver = resolver;
        Usage.Operand name = new Usage.Operand(NAME, false, this::names);
        this.registrations = Stream.of(
                        command(
                                Role.VIEWER,
                                "list",
                                "List the backends, with the reason for each missing one",
                                _ -> BackendReports.list(resolver.awaitBackends())),
                        command(
                                Role.VIEWER,
                                "info",
                                "Show a backend's library, functions and generations, and where it looked",
                                byName(resolver::awaitBackend),
                                name),
                        Command.of(
                                Role.ADMIN,
                                new Usage(
                                        "backend:doctor",
                                        "Find out whether a backend or any library would work, and why not",
                                        List.of(new Usage.Option(
                                                NO_RUN, "", "only read the files, and run none of their code")),
                                        List.of(new Usage.Operand(NAME_OR_PATH, false, this::names))),
                                this::doctor),
                        command(
                                "swap",
                                "Move a backend to another library, failing no call",
                                this::swap,
                                name,
                                Usage.Operand.required(PATH)),
                        command(
                                "reload",
                                "Look for a backend's library again, or for those of all backends",
                                this::reload,
                                new Usage.Operand(NAME, true, this::names)),
                        command("enable", "Put a disabled backend back into service", byName(resolver::enable), name),
                        command("disable", "Take a backend out of service", byName(resolver::disable), name),
                        command("prefer", "Choose a backend before all others", byName(resolver::prefer), name))
                .map(command -> context.registerService(Command.class, command, null))
                .toList();
    }

    @Deactivate
    void stop() {
        registrations.forEach(ServiceRegistration::unregister);
    }

    private static Command command(
            String verb, String summary, Function<Arguments, Result> action, Usage.Operand... operands) {
        return command(Role.ADMIN, verb, summary, action, operands);
    }

    private static Command command(
            Role role, String verb, String summary, Function<Arguments, Result> action, Usage.Operand... operands) {
        return Command.of(role, Usage.of("backend:" + verb, summary, operands), action);
    }

    private Function<Arguments, Result> byName(Function<String, BackendStatus> action) {
        return arguments -> info(action.apply(arguments.get(NAME)));
    }

    private Result info(BackendStatus backend) {
        return BackendReports.info(backend, resolver.holders(backend.name()));
    }

    private List<String> names() {
        return resolver.backends().stream().map(BackendStatus::name).toList();
    }

    private Result doctor(Arguments arguments) {
        String subject = arguments.get(NAME_OR_PATH);
        boolean run = arguments.find(NO_RUN).isEmpty();
        boolean isPath = !names().contains(subject.strip().toLowerCase(Locale.ROOT))
                && (subject.contains("/") || subject.contains(".") || Files.exists(arguments.path(NAME_OR_PATH)));
        return BackendReports.diagnosis(
                subject,
                run,
                isPath ? diagnose(subject, arguments.path(NAME_OR_PATH), run) : resolver.diagnose(subject, run));
    }

    /** People also type a folder or a bare soname, for which the fix is another command and not another install. */
    private Diagnosis diagnose(String typed, Path file, boolean run) {
        Diagnosis diagnosis = resolver.diagnose(file, run);
        boolean bareName = !typed.contains("/")
                && !typed.contains(File.separator)
                && Files.notExists(file, LinkOption.NOFOLLOW_LINKS);
        if (!bareName && !Files.isDirectory(file)) {
            return diagnosis;
        }
        String fix = "give the path of the library's own file, or a backend's name to have its library looked for";
        return new Diagnosis(
                diagnosis.usable(),
                diagnosis.findings().stream()
                        .map(finding -> new Finding(finding.code(), finding.message(), fix))
                        .toList());
    }

    private Result swap(Arguments arguments) {
        return info(resolver.swap(arguments.get(NAME), arguments.path(PATH)));
    }

    private Result reload(Arguments arguments) {
        Optional<String> name = arguments.find(NAME);
        if (name.isPresent()) {
            return info(resolver.reload(name.get()));
        }
        List<Finding> refused = new ArrayList<>();
        for (BackendStatus backend : resolver.awaitBackends()) {
            try {
                if (backend.path().isPresent() || backend.state() == BackendStatus.State.UNAVAILABLE) {
                    resolver.reload(backend.name());
                }
            } catch (BackendUnavailableException e) {
                // For one that is still missing the list says why. One that goes on serving has no findings to show.
                if (backend.state() == BackendStatus.State.AVAILABLE) {
                    refused.addAll(e.findings());
                }
            }
        }
        if (!refused.isEmpty()) {
            throw new BackendUnavailableException("a backend keeps its old library", refused);
        }
        List<BackendStatus> backends = resolver.awaitBackends();
        return new Result(
                backends.stream().map(backend -> info(backend).data()).toList(),
                BackendReports.list(backends).text());
    }
}
