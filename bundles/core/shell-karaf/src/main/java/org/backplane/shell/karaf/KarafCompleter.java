package org.backplane.shell.karaf;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.karaf.shell.api.console.Candidate;
import org.apache.karaf.shell.api.console.CommandLine;
import org.apache.karaf.shell.api.console.Completer;
import org.apache.karaf.shell.api.console.Session;
import org.apache.karaf.shell.support.completers.FileCompleter;
import org.backplane.command.Usage;
import org.backplane.shell.Invocation;

/**
 * Completes one command. Karaf asks every command's completer about every line, the command's name included.
 *
 * @param allowed whether the user may run it; one who may not is shown neither names nor files
 */
record KarafCompleter(Usage usage, List<String> names, BooleanSupplier allowed) implements Completer {
    @Override
    public void completeCandidates(Session session, CommandLine line, List<Candidate> candidates) {
        List<String> before = List.of(line.getArguments()).subList(0, Math.max(0, line.getCursorArgumentIndex()));
        String word = requireNonNullElse(line.getCursorArgument(), "");
        List<String> choices;
        if (before.isEmpty()) {
            choices = names;
        } else if (session.resolveCommand(before.getFirst()).equals(usage.name()) && allowed.getAsBoolean()) {
            choices = Invocation.complete(usage, before.subList(1, before.size()));
        } else {
            return;
        }
        for (String choice : choices) {
            if (choice.isEmpty() && line.getCursorArgument() != null) {
                new FileCompleter().completeCandidates(session, line, candidates);
            } else if (!choice.isEmpty() && choice.startsWith(word) && choice.startsWith("-") == word.startsWith("-")) {
                candidates.add(new Candidate(choice, true));
            }
        }
    }

    @Override
    public int complete(Session session, CommandLine line, List<String> candidates) {
        List<Candidate> found = new ArrayList<>();
        completeCandidates(session, line, found);
        found.forEach(candidate -> candidates.add(candidate.value()));
        return found.isEmpty() ? -1 : line.getBufferPosition() - line.getArgumentPosition();
    }
}
