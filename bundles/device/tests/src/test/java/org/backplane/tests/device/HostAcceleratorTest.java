package org.backplane.tests.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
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
