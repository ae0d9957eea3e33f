package org.backplane.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.launcher.felix.EmbeddedFelix;
import org.backplane.launcher.felix.StateFolder;
import org.backplane.launcher.remote.NoServerException;
import org.backplane.launcher.remote.RemoteShell;
import org.backplane.launcher.shell.Session;
import org.backplane.launcher.shell.Shell;
import org.backplane.launcher.shell.TerminalConsole;
import org.osgi.framework.BundleException;

/** Runs commands or the console, in a framework of its own or in a server's, or runs a server. */
public final class Main {
    private static final int FAILED = 1;
    private static final int MISUSE = 2;
    private static final int NO_SERVER = 3;

    /** Tells the monitor bundle that the process ends with its commands, so that nobody will ask it over JMX. */
    private static final String ONE_SHOT = "org.backplane.oneshot";

    /** The streams as they are before Gogo replaces those of {@code System} with ones that lead to its sessions. */
    private final InputStream in = System.in;

    private final PrintStream out = StandardOutput.open();
    private final PrintStream err = System.err;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(new Main().run(List.of(arguments)));
    }

    private int run(List<String> arguments) {
        CommandLine commandLine;
        try {
            commandLine = CommandLine.parse(arguments);
        } catch (IllegalArgumentException e) {
            err.println(e.getMessage() + "\n" + CommandLine.USAGE);
            return MISUSE;
        }
        if (commandLine.help()) {
            out.println(CommandLine.USAGE);
            return out.checkError() ? FAILED : 0;
        }
        commandLine.properties().forEach(System::setProperty);
        Home home = new Home(Path.of(System.getProperty("backplane.home", ".")).toAbsolutePath());
        // Standard output belongs to the commands. Whatever else prints, as Felix's log does, goes to standard error.
        System.setOut(err);
        if (commandLine.mode() != CommandLine.Mode.CLIENT) {
            SignalChaining.silenceDeprecationNotice();
        }
        try {
            boolean succeeded = switch (commandLine.mode()) {
                case LOCAL -> runLocally(home, commandLine.script());
                case SERVER -> new Server(home, in, out, err).run(commandLine.script());
                case CLIENT -> runInServer(home, commandLine.script());
            };
            return succeeded ? 0 : FAILED;
        } catch (NoServerException e) {
            err.println(e.getMessage());
            return NO_SERVER;
        } catch (IOException | BundleException | InvalidPathException e) {
            boolean explained = e instanceof StateFolder.InUseException || e.getCause() != null;
            err.println("Backplane cannot run: " + (explained ? e.getMessage() : e));
            return FAILED;
        }
    }

    private boolean runLocally(Home home, Optional<String> script) throws IOException, BundleException {
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%4$s: %5$s%6$s%n");
        Map<String, String> properties = new HashMap<>(Session.FRAMEWORK_PROPERTIES);
        properties.put(ONE_SHOT, Boolean.toString(script.isPresent()));
        Optional<Path> state = home.state();
        StateFolder.Owner owner = script.isPresent() ? StateFolder.Owner.COMMAND : StateFolder.Owner.SHELL;
        try (StateFolder _ = state.isPresent() ? StateFolder.claim(state.get(), owner) : null;
                EmbeddedFelix felix = new EmbeddedFelix(properties)) {
            felix.closeAtExit();
            home.startBundles(felix, script.isEmpty() || home.hasManagedFiles());
            return use(new Session(felix.context(), in, out, err, workingFolder()), script);
        }
    }

    private boolean runInServer(Home home, Optional<String> script) throws IOException {
        try (RemoteShell shell =
                RemoteShell.connect(home.state().orElseGet(home::serverState), workingFolder(), in, out, err)) {
            return use(shell, script);
        }
    }

    private boolean use(Shell shell, Optional<String> script) throws IOException {
        if (script.isPresent()) {
            return shell.run(script.get());
        }
        if (!TerminalConsole.isAvailable()) {
            return shell.runLines(in);
        }
        TerminalConsole.run(shell, Home.userState().resolve("history"));
        return true;
    }

    static Path workingFolder() {
        return Path.of("").toAbsolutePath();
    }
}
