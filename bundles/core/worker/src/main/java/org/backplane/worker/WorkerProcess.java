package org.backplane.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.backplane.worker.linux.Processes;

/** A worker's JVM as its parent sees it: its output, which goes to the log, and the way that it ends. */
final class WorkerProcess {
    /** The JVM catches a fault, prints a report whose lines start with {@code #}, and aborts. */
    private static final Pattern FAULT = Pattern.compile("#\\s+(SIG[A-Z]+) \\(0x.*");

    private static final Pattern FRAME = Pattern.compile("# C\\s+(\\[.*)");
    private static final int LAST_LINES = 5;
    private static final int LONGEST_LINE = 400;
    private static final Duration LAST_WORDS = Duration.ofMillis(500);

    /** A process that is in a driver's call may outlast even SIGKILL. */
    private static final Duration DYING = Duration.ofSeconds(10);

    private final String name;
    private final Process process;
    private final CompletableFuture<Boolean> outputEnded = new CompletableFuture<>();
    private final Deque<String> lastLines = new ArrayDeque<>();
    private Optional<String> fault = Optional.empty();
    private Optional<String> frame = Optional.empty();

    /** Starts it. The kernel kills it when the calling thread ends. */
    WorkerProcess(String name, Path classPath, Path folder, int socket) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1", // The work is native, and the start is what callers wait for.
                        "-Xms16m",
                        "-XX:-UsePerfData",
                        "-XX:-CreateCoredumpOnCrash",
                        "-XX:ErrorFile="
                                + folder.resolveSibling("crash.log").toString().replace("%", "%%"),
                        "-Dbackplane.worker=" + name, // For those who read the list of processes.
                        "-cp",
                        classPath.toString(),
                        WorkerMain.class.getName(),
                        Long.toString(ProcessHandle.current().pid()),
                        Integer.toString(socket),
                        folder.toString())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true);
        builder.environment().keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        this.name = name;
        this.process = builder.start();
        DaemonThreads.start("worker output", this::readOutput);
    }

    long pid() {
        return process.pid();
    }

    CompletableFuture<?> exit() {
        return process.onExit();
    }

    private void readOutput() {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        try (InputStream output = process.getInputStream()) {
            for (int next; (next = output.read()) >= 0; ) {
                if (next == '\n') {
                    note(line.toString(UTF_8));
                    line.reset();
                } else if (line.size() < LONGEST_LINE) {
                    line.write(next);
                }
            }
        } catch (IOException _) {
            // What has been read is all there is.
        }
        note(line.toString(UTF_8));
        outputEnded.complete(true);
    }

    private void note(String printed) {
        String line = printed.replaceAll("\\p{Cntrl}", " ").strip();
        if (line.isEmpty() || line.equals("#")) {
            return;
        }
        Log.info(this + ": " + line);
        synchronized (lastLines) {
            fault = fault.or(() -> firstGroup(FAULT, line));
            frame = frame.or(() -> fault.flatMap(_ -> firstGroup(FRAME, line)));
            if (fault.isEmpty() && !line.startsWith("# A fatal error")) {
                lastLines.add(line);
            }
            if (lastLines.size() > LAST_LINES) {
                lastLines.remove();
            }
        }
    }

    private static Optional<String> firstGroup(Pattern pattern, String line) {
        Matcher matcher = pattern.matcher(line);
        return matcher.matches() ? Optional.of(matcher.group(1)) : Optional.empty();
    }

    /** Kills it, unless it has ended, and all that it has started. */
    void kill() {
        Processes.killGroup(pid());
        process.toHandle().destroyForcibly(); // It has no group of its own while it starts.
        Deadline.after(DYING).await(exit());
        Deadline.after(LAST_WORDS).await(outputEnded);
    }

    /** Says how it has ended by itself, such as "was ended by SIGSEGV". */
    String howItEnded() {
        synchronized (lastLines) {
            int status = process.exitValue();
            return fault.or(() -> Processes.signalOf(status))
                    .map(signal -> "was ended by " + signal
                            + frame.map(at -> " in " + at.replaceAll("\\s+", " "))
                                    .orElse(""))
                    .orElse("exited with status " + status);
        }
    }

    /** Returns a clause with the end of its output, or nothing if it has printed none. */
    String lastWords() {
        synchronized (lastLines) {
            return lastLines.isEmpty() ? "" : "; its last output was: " + String.join(" | ", lastLines);
        }
    }

    @Override
    public String toString() {
        return "the worker of " + name + " (pid " + pid() + ")";
    }
}
