package org.backplane.shell.karaf;

import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import javax.security.auth.Subject;
import org.apache.karaf.jaas.boot.principal.RolePrincipal;
import org.apache.karaf.shell.api.console.Completer;
import org.apache.karaf.shell.api.console.Parser;
import org.apache.karaf.shell.api.console.Session;
import org.apache.karaf.shell.support.CommandException;
import org.backplane.command.Command;
import org.backplane.command.Usage;
import org.backplane.shell.Invocation;
import org.jspecify.annotations.Nullable;

/**
 * One command as Karaf sees it.
 *
 * <p>It checks the role itself, since Karaf lets everyone run a command that no access list names, and any bundle can
 * add commands. Karaf's own lists still apply first.
 */
final class KarafCommand implements org.apache.karaf.shell.api.console.Command {
    private final Command command;
    private final Usage usage;
    private final Collection<?> adminOptions;

    KarafCommand(Command command, Collection<?> adminOptions) {
        this.adminOptions = adminOptions;
        this.command = command;
        this.usage = command.usage();
    }

    @Override
    public String getScope() {
        return usage.name().substring(0, usage.name().indexOf(':'));
    }

    @Override
    public String getName() {
        return usage.name().substring(usage.name().indexOf(':') + 1);
    }

    @Override
    public String getDescription() {
        return usage.summary();
    }

    @Override
    public Completer getCompleter(boolean scoped) {
        return new KarafCompleter(
                usage, scoped ? List.of(getName()) : List.of(usage.name(), getName()), () -> userHas(command.role()));
    }

    @Override
    public @Nullable Parser getParser() {
        return null;
    }

    /** Karaf logs any other exception with its stack trace, though a user's mistake is no news for the log. */
    @Override
    public @Nullable Object execute(Session session, List<Object> arguments) throws CommandException {
        List<String> words = arguments.stream().map(String::valueOf).toList();
        try {
            Command.Role needed =
                    words.stream().map(word -> word.split("=", 2)[0]).anyMatch(adminOptions::contains)
                            ? Command.Role.ADMIN
                            : command.role();
            if (!userHas(needed) && !Invocation.asksForHelp(usage, words)) {
                throw new SecurityException(usage.name() + " needs the role " + name(needed)
                        + "\n  fix: log in as a user who has it; see etc/users.properties");
            }
            // Karaf leads System.out to this session or its pipe. A returned value would be lost over SSH.
            Invocation.run(command, words, session.currentDir(), System.out::println);
            return null;
        } catch (Exception e) {
            throw new CommandException(requireNonNullElse(e.getMessage(), e.toString()), e);
        }
    }

    private static boolean userHas(Command.Role needed) {
        Subject user = Subject.current();
        return user != null
                && user.getPrincipals(RolePrincipal.class).stream()
                        .map(RolePrincipal::getName)
                        .anyMatch(role -> role.equals(name(needed)) || role.equals(name(Command.Role.ADMIN)));
    }

    private static String name(Command.Role role) {
        return role.name().toLowerCase(Locale.ROOT);
    }
}
