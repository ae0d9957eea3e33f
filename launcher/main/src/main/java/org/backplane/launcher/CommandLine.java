package org.backplane.launcher;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.spi.UserText;

/** The launcher's arguments. They are read by hand, since picocli would delay every start: see docs/performance.md. */
record CommandLine(Map<String, String> properties, Optional<String> script, Mode mode, boolean help) {
    /** Where commands run. */
    enum Mode {
        /** In a framework that ends with them. */
        LOCAL,
        SERVER,
        CLIENT
    }

    static final String USAGE = """
            usage: backplane [-Dkey=value]...                 open the shell; type help there
                   backplane [-Dkey=value]... -c 'CMD; CMD'   run commands, and exit with 1 at the first that fails
                   backplane [-Dkey=value]... demo            show stubs and hot swap
                   backplane [-Dkey=value]... server          run with no terminal until SIGTERM, after any -c
                   backplane [-Dkey=value]... client [-c ...] the shell, or commands, in the server that owns backplane.state\
            """;

    private static final String DEMO = "backend:list; demo:stub; demo:update";

    static CommandLine parse(List<String> arguments) {
        Map<String, String> properties = new LinkedHashMap<>();
        List<String> scripts = new ArrayList<>();
        Mode mode = Mode.LOCAL;
        boolean help = false;
        for (Iterator<String> rest = arguments.iterator(); rest.hasNext(); ) {
            String argument = rest.next();
            switch (argument) {
                case "-h", "--help", "help" -> help = true;
                case "demo" -> scripts.add(DEMO);
                case "server", "client" -> {
                    Mode asked = argument.equals("server") ? Mode.SERVER : Mode.CLIENT;
                    if (mode != Mode.LOCAL && mode != asked) {
                        throw new IllegalArgumentException("give server or client, and not both");
                    }
                    mode = asked;
                }
                case "-c" -> {
                    if (!rest.hasNext()) {
                        throw new IllegalArgumentException("-c needs the commands to run");
                    }
                    scripts.add(rest.next());
                }
                default -> addProperty(argument, properties);
            }
        }
        return new CommandLine(
                properties, scripts.isEmpty() ? Optional.empty() : Optional.of(String.join("\n", scripts)), mode, help);
    }

    private static void addProperty(String argument, Map<String, String> properties) {
        int equals = argument.indexOf('=');
        if (!argument.startsWith("-D")) {
            throw new IllegalArgumentException("unknown argument '" + argument + "'"
                    + UserText.suggestion(argument, List.of("demo", "server", "client", "--help"))
                            .orElse("; commands follow -c, all in one pair of quotes"));
        }
        if (equals <= "-D".length()) {
            throw new IllegalArgumentException("'" + argument + "' is not of the form -Dkey=value");
        }
        properties.put(argument.substring("-D".length(), equals).strip(), argument.substring(equals + 1));
    }
}
