package org.backplane.tests.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.device.Stream;
import org.backplane.device.spi.HostTasks;
import org.backplane.device.spi.Submission;
import org.backplane.testkit.Container;
import org.backplane.testkit.Pause;
import org.backplane.testkit.contract.AcceleratorSuite;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code host} backend. */
class HostAcceleratorTest extends AcceleratorSuite {
    private Container container;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        container = new Container(folder, Map.of(), Accelerator.class, HostTasks.class);
        container.built("backplane-device-api");
        container.built("backplane-device-host");
    }

    @AfterAll
    void stop() throws Exception {
        container.close();
    }

    @Override
    protected Accelerator accelerator() {
        return container.service(Accelerator.class);
    }

    @Override
    protected AutoCloseable stall(Stream stream) throws Exception {
        Pause pause = new Pause();
        enqueue(stream, pause);
        pause.awaitReached();
        return pause::release;
    }

    private void enqueue(Stream stream, Runnable task) {
        try (Submission work = Submission.on(stream, "host")) {
            container.service(HostTasks.class).enqueue(work, task);
        }
    }

    @Test
    void aFailureOfQueuedWorkIsReportedAlsoIfABufferWaitedForIt() {
        Device device = accelerator().device(0);
        try (Stream stream = device.newStream()) {
            try (Buffer buffer = device.allocate(1)) {
                stream.keepUntilDone(buffer);
                enqueue(stream, () -> {
                    throw new ArithmeticException("no such sum");
                });
            }

            assertThatThrownBy(stream::synchronize).hasMessageContaining("no such sum");
            stream.synchronize();
        }
    }

    @Test
    void aThousandWaitingStreamsShareAFewThreads() throws Exception {
        Device device = accelerator().device(0);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        try (Stream first = device.newStream();
                Event released = device.newEvent();
                ExecutorService callers = Executors.newVirtualThreadPerTaskExecutor()) {
            long before = threads.getTotalStartedThreadCount();
            CountDownLatch queued = new CountDownLatch(1000);
            List<Future<byte[]>> results = new ArrayList<>();
            try (var _ = stall(first)) {
                first.record(released);
                while (results.size() < 1000) {
                    results.add(callers.submit(() -> {
                        try (Stream stream = device.newStream();
                                Buffer buffer = device.allocate(64 << 10)) {
                            stream.waitFor(released);
                            stream.fill(buffer, (byte) 6);
                            queued.countDown();
                            return read(stream, buffer.slice(100, 2));
                        }
                    }));
                }
                queued.await();
                assertThat(results).noneMatch(Future::isDone);
            }
            for (Future<byte[]> result : results) {
                assertThat(result.get()).containsExactly(6, 6);
            }
            assertThat(threads.getTotalStartedThreadCount() - before)
                    .isLessThan(20 + 2L * Runtime.getRuntime().availableProcessors());
        }
    }

    @Test
    void aLongQueueAcrossTwoStreamsRunsInOrderWithoutRecursing() throws Exception {
        Device device = accelerator().device(0);
        try (Stream writer = device.newStream();
                Stream reader = device.newStream();
                Event event = device.newEvent();
                Buffer from = device.allocate(1);
                Buffer to = device.allocate(1)) {
            try (var _ = stall(writer)) {
                for (int i = 1; i <= 20_000; i++) {
                    writer.fill(from, (byte) i);
                    writer.record(event);
                    reader.waitFor(event);
                    reader.copy(from, to);
                    reader.record(event);
                    writer.waitFor(event);
                }
            }
            assertThat(read(reader, to)).containsExactly((byte) 20_000);
        }
    }

    @Test
    void objectsOfTwoGenerationsWorkTogether() {
        Device device = accelerator().device(0);
        try (Buffer old = device.allocate(2);
                Stream oldStream = device.newStream()) {
            container.resolver().reload("host");
            try (Stream stream = device.newStream();
                    Event event = device.newEvent()) {
                oldStream.fill(old, (byte) 4);
                oldStream.record(event);
                stream.waitFor(event);

                assertThat(read(stream, old)).containsOnly(4);
            }
        }
    }
}
