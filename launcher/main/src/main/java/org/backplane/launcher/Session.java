package org.backplane.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.felix.gogo.runtime.Parser;
import org.apache.felix.gogo.runtime.Token;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.apache.felix.service.command.Function;
import org.apache.felix.service.command.Job;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;

/** A Gogo session that prints every command's result, and a failure as its message alone. */
final class Session {
    private static final String NOT_FOUND = "Command not found: ";

    private final EmbeddedFelix felix;
    private final Catalog catalog;
    private final CommandSession gogo;
    private final PrintStream out;
    private final PrintStream err;
    private volatile boolean exited;

    Session(EmbeddedFelix felix, PrintStream out, PrintStream err) {
        this.felix = felix;
        this.catalog = new Catalog(felix.context());
        this.out = out;
        this.err = err;
        BundleContext context = felix.context();
        gogo = context.getService(context.getServiceReference(CommandProcessor.class))
                .createSession(System.in, out, err);
        gogo.put(CommandSession.OPTION_NO_GLOB, true);
        BundleCommands.shadowIn(gogo);
        gogo.put("help", (Function) (_, words) -> help(words));
        gogo.put("exit", (Function) (_, _) -> {
            exited = true;
            return null;
        });
    }

    Catalog catalog() {
        return catalog;
    }

    boolean isOpen() {
        return !exited && felix.isRunning();
    }

    /** Runs commands up to the first that fails, and returns whether none did. */
    boolean run(String script) {
        try {
            for (String command : split(script)) {
                Object result = isOpen() ? gogo.execute(command) : null;
                if (result != null) {
                    out.println(
                            gogo.format(result, Converter.INSPECT).toString().stripTrailing());
                }
            }
            return true;
        } catch (Exception e) {
            err.println(explain(e));
            return false;
        }
    }

    /** Runs each line of a pipe or a file as it arrives, up to the first that fails. */
    boolean runLines(InputStream in) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8));
        for (String line; isOpen() && (line = lines.readLine()) != null; ) {
            if (!run(line)) {
                return false;
            }
        }
        return true;
    }

    void interrupt() {
        Job job = gogo.foregroundJob();
        if (job != null) {
            job.interrupt();
        }
    }

    /** Gogo returns only the last result of a script, so each command is given to it alone. */
    private static List<String> split(String script) {
        List<String> commands = new ArrayList<>();
        StringBuilder command = new StringBuilder();
        for (Token token : new Parser(script.replace("\uFEFF", "").replace("\r\n", "\n"))
                .program()
                .tokens()) {
            if (token instanceof Parser.Operator && (Token.eq(";", token) || Token.eq("\n", token))) {
                commands.add(command.toString());
                command.setLength(0);
            } else {
                command.append(token).append(' ');
            }
        }
        commands.add(command.toString());
        commands.removeIf(String::isBlank);
        return commands;
    }

    private String explain(Throwable failure) {
        if (failure instanceof ExecutionException && failure.getCause() != null) {
            return explain(failure.getCause());
        }
        String message = failure.getMessage();
        if (message != null && message.startsWith(NOT_FOUND)) {
            return catalog.unknown(message.substring(NOT_FOUND.length()));
        }
        return message == null || failure instanceof Error ? failure.toString() : message;
    }

    private @Nullable Object help(List<Object> words) throws Exception {
        List<String> names = words.stream()
                .map(String::valueOf)
                .filter(word -> !word.equals("--json"))
                .toList();
        boolean json = names.size() < words.size();
        if (names.isEmpty()) {
            return json ? catalog.overviewAsJson() : catalog.overview();
        }
        String name = catalog.resolve(names.getFirst())
                .orElseThrow(() -> new IllegalArgumentException(catalog.unknown(names.getFirst())));
        if (catalog.describesItself(name)) {
            return call(name, json ? List.of("--help", "--json") : List.of("--help"));
        }
        return call("felix:help", List.of(name));
    }

    private @Nullable Object call(String command, List<String> words) throws Exception {
        return ((Function) gogo.get(command)).execute(gogo, new ArrayList<>(words));
    }
}
