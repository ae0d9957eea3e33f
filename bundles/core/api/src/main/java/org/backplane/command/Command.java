package org.backplane.command;

import java.util.function.Function;
import org.osgi.annotation.versioning.ConsumerType;

/** One shell command. The shell parses its arguments, adds {@code --json} and {@code --help}, and prints its result. */
@ConsumerType
public interface Command {
    /** Who may run a command, in a shell that has users. */
    enum Role {
        /** It only shows state. */
        VIEWER,
        /** It changes state, loads or runs native code, or reads or writes files. */
        ADMIN
    }

    /** Returns a command that runs an action, for a component that registers several. */
    static Command of(Role role, Usage usage, Function<Arguments, Result> action) {
        record Simple(Role role, Usage usage, Function<Arguments, Result> action) implements Command {
            @Override
            public Result run(Arguments arguments) {
                return action.apply(arguments);
            }
        }
        return new Simple(role, usage, action);
    }

    Usage usage();

    default Role role() {
        return Role.ADMIN;
    }

    /**
     * Runs the command, on any thread.
     *
     * @throws Exception to fail it. People see the message without a stack trace, so name the cause and the fix.
     */
    Result run(Arguments arguments) throws Exception;
}
