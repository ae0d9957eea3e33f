package org.backplane.launcher;

import java.io.PrintStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jline.utils.Signals;

/** Runs with no terminal until SIGTERM, SIGINT or the framework's own stop. */
final class Server {
    private final CompletableFuture<Boolean> signalled = new CompletableFuture<>();

    /** Make it before the framework, so that a signal during the start ends it in good order too. */
    Server(Home home) {
        System.getProperties()
                .putIfAbsent("java.util.logging.SimpleFormatter.format", "%1$tF %1$tT.%1$tL %4$s: %5$s%6$s%n");
        setDefault("backplane.state", home.serverState().toString());
        setDefault("backplane.log.level", "info");
        // The JVM's own handler would exit with 143, and close the log while the backends are still draining.
        for (String signal : List.of("TERM", "INT")) {
            Signals.register(signal, () -> signalled.complete(true));
        }
    }

    private static void setDefault(String key, String value) {
        if (Home.setting(key).isEmpty()) {
            System.setProperty(key, value);
        }
    }

    void serve(EmbeddedFelix felix, Home home, PrintStream out) {
        out.println("Backplane is running, and watches " + home.etc() + " and " + home.deploy());
        var _ = signalled.thenRun(felix::close);
        felix.awaitStop();
        felix.close();
        out.println("Backplane has stopped");
    }
}
