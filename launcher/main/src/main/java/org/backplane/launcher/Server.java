package org.backplane.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Logger;
import org.backplane.launcher.felix.EmbeddedFelix;
import org.backplane.launcher.felix.StartSettings;
import org.backplane.launcher.felix.StateFolder;
import org.backplane.launcher.remote.ShellListener;
import org.backplane.launcher.shell.Session;
import org.jline.utils.Signals;
import org.osgi.framework.BundleException;

/** Runs with no terminal until SIGTERM, SIGINT or the framework's own stop, and answers {@code backplane client}. */
final class Server {
    private static final Duration START_CANCEL_TIMEOUT = Duration.ofMillis(500);

    private final Home home;
    private final InputStream in;
    private final PrintStream out;
    private final PrintStream err;
    /** Completes with whether the server ends in good order. */
    private final CompletableFuture<Boolean> ending = new CompletableFuture<>();

    Server(Home home, InputStream in, PrintStream out, PrintStream err) {
        this.in = in;
        this.home = home;
        this.out = out;
        this.err = err;
    }

    /** Returns false if the start or one of the first commands failed. */
    boolean run(Optional<String> firstCommands) throws IOException, BundleException {
        // The JVM's own handler would exit with 143, and close the log while the backends are still draining.
        for (String signal : List.of("TERM", "INT")) {
            Signals.register(signal, () -> ending.complete(true));
        }
        setUpLog();
        setDefault(StartSettings.STATE, home.serverState().toString());
        Path state = home.state().orElseThrow();
        try (StateFolder _ = StateFolder.claim(state, StateFolder.Owner.SERVER);
                EmbeddedFelix felix = new EmbeddedFelix(Session.FRAMEWORK_PROPERTIES);
                ShellListener listener = new ShellListener(felix.context(), state)) {
            felix.closeAtExit();
            // On a thread of its own, so that a signal ends the server also while a deployment or a command hangs.
            Thread start =
                    Thread.ofPlatform().name("Backplane start").start(() -> serve(felix, listener, firstCommands));
            ending.join();
            cancel(start);
        }
        if (ending.join()) {
            out.println("Backplane has stopped");
        }
        return ending.join();
    }

    private void serve(EmbeddedFelix felix, ShellListener listener, Optional<String> firstCommands) {
        try {
            home.startBundles(felix, true);
            boolean succeeded = firstCommands.isEmpty()
                    || new Session(felix.context(), in, out, err, Main.workingFolder()).run(firstCommands.get());
            if (succeeded && !ending.isDone()) {
                listener.open();
                out.println("Backplane is running, and watches " + home.etc() + " and " + home.deploy());
                felix.awaitStop();
                ending.complete(true);
            }
        } catch (InterruptedException _) {
            // The server is ending.
        } catch (IOException | BundleException | RuntimeException e) {
            if (!ending.isDone()) {
                err.println("Backplane cannot run: " + e);
            }
        } finally {
            ending.complete(false);
        }
    }

    private static void cancel(Thread start) {
        start.interrupt();
        try {
            start.join(START_CANCEL_TIMEOUT);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private static void setUpLog() {
        System.getProperties()
                .putIfAbsent("java.util.logging.SimpleFormatter.format", "%1$tF %1$tT.%1$tL %4$s: %5$s%6$s%n");
        setDefault("backplane.log.level", "info");
        // Now, before Gogo replaces System.err: what a client's command logs would otherwise go to that client.
        Logger.getLogger("").getHandlers();
    }

    private static void setDefault(String key, String value) {
        System.setProperty(key, Home.SETTINGS.get(key).orElse(value));
    }
}
