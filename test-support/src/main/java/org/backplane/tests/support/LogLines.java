package org.backplane.tests.support;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** What Backplane logs in this JVM, where a container has no Log Service. */
public final class LogLines extends Handler implements AutoCloseable {
    private final Logger logger = Logger.getLogger("org.backplane");
    private final BlockingQueue<String> unread = new LinkedBlockingQueue<>();
    private final List<String> all = new CopyOnWriteArrayList<>();

    public LogLines() {
        logger.addHandler(this);
    }

    @Override
    public void publish(LogRecord entry) {
        String line = new SimpleFormatter().formatMessage(entry);
        all.add(line);
        unread.add(line);
    }

    /** Returns the next line that has the text. */
    public String await(String text) throws InterruptedException {
        String line;
        do {
            line = unread.take();
        } while (!line.contains(text));
        return line;
    }

    public List<String> all() {
        return List.copyOf(all);
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
    }
}
