package org.backplane.launcher;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import org.osgi.framework.BundleException;

/** Starts the framework, runs the commands or the console, and stops it. */
public final class Main {
    private static final int MISUSE = 2;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(run(List.of(arguments)));
    }

    private static int run(List<String> arguments) {
        PrintStream out = System.out;
        PrintStream err = System.err;
        CommandLine commandLine;
        try {
            commandLine = CommandLine.parse(arguments);
        } catch (IllegalArgumentException e) {
            err.println(e.getMessage() + "\n" + CommandLine.USAGE);
            return MISUSE;
        }
        if (commandLine.help()) {
            out.println(CommandLine.USAGE);
            return 0;
        }
        commandLine.properties().forEach(System::setProperty);
        Home home = new Home(Path.of(System.getProperty("backplane.home", ".")).toAbsolutePath());
        Server server = commandLine.server() ? new Server(home) : null;
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%4$s: %5$s%6$s%n");
        boolean oneShot = commandLine.script().isPresent() && server == null;
        // Standard output belongs to the commands. Whatever else prints, as Felix's log does, goes to standard error.
        System.setOut(err);
        try (EmbeddedFelix felix = EmbeddedFelix.start(home, !oneShot || home.hasManagedFiles())) {
            Session session = new Session(felix, out, err);
            if (!commandLine.script().map(session::run).orElse(true)) {
                return 1;
            }
            if (oneShot) {
                return 0;
            }
            if (server != null) {
                server.serve(felix, home, out);
                return 0;
            }
            if (TerminalConsole.isAvailable()) {
                TerminalConsole.run(session);
                return 0;
            }
            return session.runLines(System.in) ? 0 : 1;
        } catch (IOException | BundleException e) {
            err.println("Backplane cannot run: " + e);
            return 1;
        }
    }
}
