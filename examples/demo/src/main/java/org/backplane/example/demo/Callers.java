package org.backplane.example.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.zip.CRC32;
import org.backplane.example.checksum.Checksum;

/** Platform and virtual threads that call the checksum service, and check each result, until they are closed. */
final class Callers implements AutoCloseable {
    static final int THREADS = 4;

    private static final int BATCH = 1000;
    private static final int BATCHES_BETWEEN_UPDATES = 20;

    private final Checksum checksum;
    private final LongAdder calls = new LongAdder();
    private final LongAdder failures = new LongAdder();
    private final Map<String, Long> engines = new ConcurrentHashMap<>();
    private final Semaphore batches = new Semaphore(0);
    private final List<CompletableFuture<?>> threads = new ArrayList<>();
    private volatile boolean closed;

    Callers(Checksum checksum) {
        this.checksum = checksum;
        for (int i = 0; i < THREADS; i++) {
            Thread.Builder kind = i % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual();
            threads.add(CompletableFuture.runAsync(this::call, kind::start));
        }
    }

    private void call() {
        byte[] data = new byte[256];
        ThreadLocalRandom.current().nextBytes(data);
        CRC32 expected = new CRC32();
        expected.update(data);
        while (!closed) {
            for (int i = 0; i < BATCH; i++) {
                try {
                    if (checksum.crc32(data) != expected.getValue()) {
                        failures.increment();
                    }
                    engines.merge(checksum.engine(), 1L, Long::sum);
                } catch (RuntimeException | LinkageError e) {
                    failures.increment();
                }
                calls.increment();
            }
            batches.release();
        }
    }

    void awaitMoreCalls() throws InterruptedException {
        batches.drainPermits();
        batches.acquire(BATCHES_BETWEEN_UPDATES);
    }

    long calls() {
        return calls.sum();
    }

    long failures() {
        return failures.sum();
    }

    Map<String, Long> engines() {
        return new TreeMap<>(engines);
    }

    @Override
    public void close() {
        closed = true;
        threads.forEach(CompletableFuture::join);
    }
}
