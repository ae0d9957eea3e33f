package org.backplane.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A child process or a remote shell that a test types to, and whose output it waits for. */
public final class Dialogue {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final OutputStream input;
    private final StringBuilder heard = new StringBuilder();
    private int position;
    private boolean ended;

    public Dialogue(OutputStream input, InputStream output) {
        this.input = input;
        Thread.ofPlatform().daemon().start(() -> listen(new InputStreamReader(output, UTF_8)));
    }

    private void listen(InputStreamReader output) {
        char[] chunk = new char[4096];
        try {
            for (int count; (count = output.read(chunk)) >= 0; ) {
                synchronized (this) {
                    heard.append(chunk, 0, count);
                    notifyAll();
                }
            }
        } catch (IOException _) {
            // The other side has gone, which the next wait reports.
        }
        synchronized (this) {
            ended = true;
            notifyAll();
        }
    }

    public Dialogue type(String keys) throws IOException {
        input.write(keys.getBytes(UTF_8));
        input.flush();
        return this;
    }

    /** Waits for the text in what has not been awaited yet, and returns all up to its end. */
    public synchronized String await(String text) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (heard.indexOf(text, position) < 0) {
            if (ended || deadline - System.nanoTime() <= 0) {
                throw new AssertionError("'%s' did not come%s. Before the wait:%n%s%nDuring it:%n%s"
                        .formatted(
                                text,
                                ended ? " before the end" : "",
                                readable(0, position),
                                readable(position, heard.length())));
            }
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        int start = position;
        position = heard.indexOf(text, start) + text.length();
        return heard.substring(start, position);
    }

    /** Returns each line of a part of the output once, since Karaf's console on a pipe redraws its prompt every 3 ms. */
    private String readable(int start, int end) {
        return heard.substring(start, end)
                .lines()
                .map(String::stripTrailing)
                .distinct()
                .collect(joining("\n"));
    }
}
