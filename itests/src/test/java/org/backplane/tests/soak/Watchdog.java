package org.backplane.tests.soak;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Watches for what no caller sees: an attempt that never returns, a thread that dies, and a warning in the log. */
final class Watchdog {
    private static final Duration LONGEST_ATTEMPT = Duration.ofMinutes(3);

    /** A warning comes a moment after its cause. */
    private static final Duration LOG_DELAY = Duration.ofSeconds(30);

    /** Held here, since the JDK would forget its handler with it. */
    private static final Logger LOG = Logger.getLogger("org.backplane");

    private Watchdog() {}

    static void start(Referee referee, Path folder) {
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, e) -> referee.failed("the thread " + thread.getName(), System.nanoTime(), e, List.of()));
        onWarning(warning ->
                referee.failed("the log", System.nanoTime() - LOG_DELAY.toNanos(), warning, Excuse.WARNINGS));
        Thread.ofPlatform().daemon().name("soak watchdog").start(() -> {
            while (referee.stuckFor(LONGEST_ATTEMPT).isEmpty()) {
                LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
            }
            System.out.println("Deadlock: after " + LONGEST_ATTEMPT.toSeconds() + " s these have not returned: "
                    + referee.stuckFor(LONGEST_ATTEMPT));
            dumpThreads(folder.resolve("threads.txt"));
            Runtime.getRuntime().halt(Run.FOUND_A_FAULT);
        });
    }

    static void onWarning(Consumer<Throwable> listener) {
        LOG.setUseParentHandlers(false);
        LOG.addHandler(new Handler() {
            @Override
            public void publish(LogRecord entry) {
                // A hint at a mistyped name comes after two quiet seconds, which a slow host has while bundles start.
                boolean isHint = entry.getMessage().contains("started backend");
                if (entry.getLevel().intValue() >= Level.WARNING.intValue() && !isHint) {
                    listener.accept(new AssertionError(new SimpleFormatter().formatMessage(entry), entry.getThrown()));
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
    }

    /** This kind of dump has the virtual threads too. */
    private static void dumpThreads(Path file) {
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            System.out.println(Files.readString(file));
        } catch (IOException e) {
            System.out.println("There is no thread dump: " + e);
        }
    }
}
