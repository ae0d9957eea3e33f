package org.backplane.engine.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class WatcherTest {
    @Test
    void changesDuringARunShareTheNext() throws InterruptedException {
        BlockingQueue<Thread> runs = new LinkedBlockingQueue<>();
        Semaphore ends = new Semaphore(0);
        Watcher watcher = new Watcher(() -> {
            runs.add(Thread.currentThread());
            ends.acquireUninterruptibly();
        });
        watcher.wake();
        Thread first = runs.take();

        for (int change = 0; change < 5; change++) {
            watcher.wake();
        }
        ends.release(10);
        first.join();

        assertThat(runs).containsExactly(first);
        runs.clear();
        watcher.wake();
        assertThat(runs.take()).isNotSameAs(first);
    }
}
