package org.backplane.engine.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Threads;

/** A probe's JVM as its parent sees it: a bounded tail of its output, and a way to end it with all that it started. */
final class ChildProcess implements AutoCloseable {
    private static final String MARKER = "BACKPLANE_PROBE";
    private static final int TAIL = 16 << 10;
    private static final Duration LAST_WORDS = Duration.ofMillis(500);

    private final OperatingSystem system;
    private final String marker = UUID.randomUUID().toString();
    private final Process process;
    private final CompletableFuture<Boolean> outputEnded = new CompletableFuture<>();
    private volatile byte[] tail = new byte[0];

    ChildProcess(OperatingSystem system, Path folder, String jar) throws IOException {
        this.system = system;
        Path ownFolder = system.asSeenByChild(folder);
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        // Compiled code takes SIGSEGV in normal running, and must not meet a library's handler first.
                        "-Xint",
                        "-XX:+UseSerialGC",
                        "-Xmx256m",
                        "-XX:-UsePerfData",
                        "-XX:-CreateCoredumpOnCrash",
                        "-XX:ErrorFile=crash.log",
                        // A relative path or a ~ in a setting must mean the same there.
                        "-Duser.dir=" + system.asArgument(System.getProperty("user.dir")),
                        "-Duser.home=" + system.asArgument(System.getProperty("user.home")),
                        "-cp",
                        ownFolder.resolve(jar).toString(),
                        ProbeChild.class.getName(),
                        system.getClass().getName(),
                        ownFolder.toString())
                .directory(folder.toFile())
                .redirectErrorStream(true);
        builder.environment().keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        builder.environment().put(MARKER, marker);
        process = builder.start();
        Threads.start("probe output", this::keepTail);
    }

    private void keepTail() {
        byte[] buffer = new byte[TAIL];
        try (InputStream output = process.getInputStream()) {
            for (int count; (count = output.read(buffer)) >= 0; ) {
                byte[] before = tail;
                int kept = Math.min(before.length, TAIL - count);
                byte[] after = Arrays.copyOfRange(before, before.length - kept, before.length + count);
                System.arraycopy(buffer, 0, after, kept, count);
                tail = after;
            }
        } catch (IOException closedUnderIt) {
            // The tail so far is all there is.
        }
        outputEnded.complete(true);
    }

    /** Returns whether it ended in that time. */
    boolean waitFor(Duration time) throws InterruptedException {
        return process.waitFor(time.toNanos(), TimeUnit.NANOSECONDS);
    }

    int exitStatus() {
        return process.exitValue();
    }

    /** Returns the end of what it printed. Call it after {@link #close()}. */
    String output() {
        Deadline.after(LAST_WORDS).await(outputEnded);
        return new String(tail, UTF_8);
    }

    /** Kills it and its descendants. A daemon has left the process tree, but still has the marker in its environment. */
    @Override
    public void close() {
        List<ProcessHandle> descendants =
                process.isAlive() ? process.descendants().toList() : List.of();
        process.toHandle().destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
        Deadline.after(Duration.ofSeconds(5)).await(process.onExit());
        ProcessHandle.allProcesses()
                .filter(other -> system.hasEnvironmentEntry(other, MARKER + "=" + marker))
                .forEach(ProcessHandle::destroyForcibly);
    }
}
