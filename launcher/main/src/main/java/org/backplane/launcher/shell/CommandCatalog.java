package org.backplane.launcher.shell;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.felix.service.command.CommandProcessor;
import org.backplane.command.Result;
import org.backplane.spi.UserText;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;

/** The commands that are registered now, for help, completion and near matches. */
final class CommandCatalog {
    private static final String SUMMARY = "backplane.command.summary";
    private static final String COMPLETER = "backplane.command.completer";

    private final BundleContext context;

    CommandCatalog(BundleContext context) {
        this.context = context;
    }

    List<String> names() {
        return Stream.concat(Stream.of("help", "exit"), commands().keySet().stream())
                .toList();
    }

    /** Returns the full name of a command that was typed with or without its scope. */
    Optional<String> resolve(String typed) {
        String name = typed.toLowerCase(Locale.ROOT);
        return commands().keySet().stream()
                .filter(each -> each.equals(name) || each.endsWith(":" + name))
                .findFirst();
    }

    boolean describesItself(String name) {
        return property(name, SUMMARY).isPresent();
    }

    /** Returns what may follow these complete words. An empty string stands for any file name. */
    @SuppressWarnings("unchecked")
    List<String> complete(List<String> words) {
        if (words.isEmpty() || words.equals(List.of("help"))) {
            return names();
        }
        return resolve(words.getFirst())
                .flatMap(name -> property(name, COMPLETER))
                .map(completer -> ((UnaryOperator<List<String>>) completer).apply(words.subList(1, words.size())))
                .orElse(List.of());
    }

    String unknown(String typed) {
        List<String> verbs = names().stream()
                .map(name -> name.substring(name.indexOf(':') + 1))
                .distinct()
                .toList();
        return "there is no command '" + typed + "'"
                + UserText.suggestion(typed, names())
                        .or(() -> UserText.suggestion(typed, verbs))
                        .orElse("; help lists them");
    }

    String overview() {
        List<List<String>> own = new ArrayList<>();
        Map<String, StringJoiner> others = new TreeMap<>();
        commands().forEach((name, reference) -> {
            int colon = name.indexOf(':');
            if (reference.getProperty(SUMMARY) instanceof String summary) {
                own.add(List.of(name, summary));
            } else {
                others.computeIfAbsent(name.substring(0, colon), scope -> new StringJoiner(" ", scope + ": ", ""))
                        .add(name.substring(colon + 1));
            }
        });
        own.add(List.of("help [COMMAND]", "Show this list, or a command's usage"));
        own.add(List.of("exit", "Leave the shell"));
        return Result.table(own) + "\n\n"
                + others.values().stream().map(StringJoiner::toString).collect(joining("\n"));
    }

    /** The names need no escapes, since Gogo could not run one that did. */
    String overviewAsJson() {
        return names().stream().collect(joining("\",\"", "[\"", "\"]"));
    }

    private Optional<Object> property(String name, String key) {
        return Optional.ofNullable(commands().get(name)).map(reference -> reference.getProperty(key));
    }

    private Map<String, ServiceReference<?>> commands() {
        ServiceReference<?>[] references;
        try {
            references = context.getAllServiceReferences(null, "(" + CommandProcessor.COMMAND_FUNCTION + "=*)");
        } catch (InvalidSyntaxException e) {
            throw new IllegalStateException(e);
        }
        Map<String, ServiceReference<?>> commands = new TreeMap<>();
        for (ServiceReference<?> reference : requireNonNullElse(references, new ServiceReference<?>[0])) {
            Object functions = reference.getProperty(CommandProcessor.COMMAND_FUNCTION);
            for (Object function : functions instanceof Object[] several ? several : new Object[] {functions}) {
                commands.put(reference.getProperty(CommandProcessor.COMMAND_SCOPE) + ":" + function, reference);
            }
        }
        return commands;
    }
}
