package org.backplane.monitor;

import java.time.Duration;
import java.util.Optional;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;

/**
 * {@code backend:health}.
 *
 * @param timeout how long it waits for a required backend that is starting
 */
record HealthCommand(HealthAssessor assessor, Duration timeout) implements Command {
    @Override
    public Usage usage() {
        return Usage.of(
                "backend:health", "Fail unless all that backplane.require names serves, and show what is refused");
    }

    @Override
    public Role role() {
        return Role.VIEWER;
    }

    @Override
    public Result run(Arguments arguments) throws InterruptedException {
        Health health = assessor.awaitHealth(timeout);
        Optional<String> failure = health.healthy()
                ? Optional.empty()
                : Optional.of(health.problems().getFirst().message());
        return new Result(health, health.text(), failure);
    }
}
