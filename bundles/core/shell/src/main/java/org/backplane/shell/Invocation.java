package org.backplane.shell;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.spi.UserText;

/** One run of a command, in any shell: from the words that were typed to the text to print.
 *
 * <p>It reads the options itself, since picocli would delay every first command: see docs/performance.md. */
public final class Invocation implements Arguments {
    private static final String JSON = "--json";
    private static final String HELP = "--help";
    private static final Pattern OPTION = Pattern.compile("--?[a-zA-Z].*", Pattern.DOTALL);

    private static final Set<String> FILES = Set.of("PATH", "FILE", "SOURCE");

    private final Usage usage;
    private final Map<String, List<String>> values = new HashMap<>();
    private Path workingFolder = Path.of("");
    private boolean json;
    private boolean help;

    private Invocation(Usage usage) {
        this.usage = usage;
    }

    /** Runs a command. Relative paths start from the session's working folder, which in a server is not the process's. */
    public static void run(Command command, List<String> words, Path workingFolder, Consumer<String> out)
            throws Exception {
        Invocation invocation = new Invocation(command.usage());
        invocation.workingFolder = workingFolder;
        List<String> operands = invocation.readOptions(words);
        Result result;
        if (invocation.help) {
            result = new Result(Map.of("usage", invocation.helpText()), invocation.helpText());
        } else {
            invocation.readOperands(operands);
            result = command.run(invocation);
        }
        out.accept(invocation.json ? Json.of(result.data()) : result.text());
        if (result.failure().isPresent()) {
            throw new BackplaneException(result.failure().get());
        }
    }

    /** Returns whether these words only ask for the usage, so that running them does nothing else. */
    public static boolean asksForHelp(Usage usage, List<String> words) {
        Invocation invocation = new Invocation(usage);
        invocation.readOptions(words);
        return invocation.help;
    }

    /** Returns what may follow the complete words so far. An empty string among them stands for any file name. */
    public static List<String> complete(Usage usage, List<String> words) {
        Invocation invocation = new Invocation(usage);
        Optional<Usage.Option> open = usage.options().stream()
                .filter(option -> !words.isEmpty()
                        && !option.value().isEmpty()
                        && option.name().equals(words.getLast()))
                .findFirst();
        if (open.isPresent()) {
            return FILES.contains(open.get().value()) ? List.of("") : List.of();
        }
        List<String> choices = new ArrayList<>(invocation.optionNames());
        try {
            usage.operands().stream()
                    .skip(invocation.readOptions(words).size())
                    .findFirst()
                    .ifPresent(next -> {
                        choices.addAll(next.choices().get());
                        FILES.stream().filter(next.name()::endsWith).forEach(_ -> choices.add(""));
                    });
        } catch (IllegalArgumentException _) {
            // A wrong option, which running the command will explain.
        }
        return choices;
    }

    private List<String> optionNames() {
        return Stream.concat(usage.options().stream().map(Usage.Option::name), Stream.of(JSON, HELP))
                .toList();
    }

    @Override
    public List<String> all(String name) {
        return List.copyOf(values.getOrDefault(name, List.of()));
    }

    @Override
    public Path path(String name) {
        String typed = get(name);
        boolean inHome = typed.equals("~") || typed.startsWith("~/");
        return inHome ? UserText.path(typed) : workingFolder.resolve(typed).toAbsolutePath();
    }

    /** Takes the options from anywhere before {@code --}, and returns the other words. */
    private List<String> readOptions(List<String> words) {
        List<String> operands = new ArrayList<>();
        for (Iterator<String> rest = words.iterator(); rest.hasNext(); ) {
            String word = rest.next();
            if (word.equals("--")) {
                rest.forEachRemaining(operands::add);
            } else if (word.equals(JSON)) {
                json = true;
            } else if (word.equals(HELP) || word.equals("-h")) {
                help = true;
            } else if (OPTION.matcher(word).matches()) {
                readOption(word, rest);
            } else {
                operands.add(word);
            }
        }
        return operands;
    }

    private void readOption(String word, Iterator<String> rest) {
        int equals = word.indexOf('=');
        String name = equals < 0 ? word : word.substring(0, equals);
        Usage.Option option = usage.options().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> misuse("there is no option " + word
                        + UserText.suggestion(name, optionNames()).orElse("")));
        boolean flag = option.value().isEmpty();
        if (flag ? equals >= 0 : equals < 0 && !rest.hasNext()) {
            throw misuse(name + (flag ? " takes no value" : " needs a value"));
        }
        String value = equals < 0 && !flag ? rest.next() : word.substring(equals + 1);
        values.computeIfAbsent(name, _ -> new ArrayList<>()).add(value);
    }

    private void readOperands(List<String> words) {
        List<Usage.Operand> operands = usage.operands();
        if (words.size() > operands.size() && operands.stream().noneMatch(Invocation::takesTheRest)) {
            throw misuse("'" + words.get(operands.size())
                    + "' is one argument too many; put quotes around a path with spaces");
        }
        for (int i = 0; i < operands.size(); i++) {
            Usage.Operand operand = operands.get(i);
            if (i < words.size() && takesTheRest(operand)) {
                values.put(operand.name(), words.subList(i, words.size()));
            } else if (i < words.size() && !words.get(i).isEmpty()) {
                values.put(operand.name(), List.of(words.get(i)));
            } else if (!operand.optional()) {
                throw misuse(operand.name() + " is missing");
            }
        }
    }

    private static boolean takesTheRest(Usage.Operand operand) {
        return operand.name().endsWith("...");
    }

    private IllegalArgumentException misuse(String problem) {
        return new IllegalArgumentException(problem + "\n" + synopsis());
    }

    private String synopsis() {
        StringJoiner line =
                new StringJoiner(" ").add("usage:").add(usage.name()).add("[" + JSON + "]");
        usage.options().forEach(option -> line.add("[" + (option.name() + " " + option.value()).strip() + "]"));
        usage.operands().forEach(operand -> line.add(operand.optional() ? "[" + operand.name() + "]" : operand.name()));
        return line.toString();
    }

    private String helpText() {
        List<List<String>> rows = new ArrayList<>();
        usage.options()
                .forEach(option -> rows.add(List.of("  " + option.name() + " " + option.value(), option.help())));
        rows.add(List.of("  " + JSON, "print one line of JSON"));
        return usage.summary() + "\n" + synopsis() + "\n" + Result.table(rows);
    }
}
