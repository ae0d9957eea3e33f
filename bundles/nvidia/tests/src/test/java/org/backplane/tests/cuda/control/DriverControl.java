package org.backplane.tests.cuda.control;

import org.backplane.api.Contract;
import org.backplane.device.Stream;

/** Reaches the stand-in driver in {@code cuda}'s worker, from a backend that shares that. */
@Contract
public interface DriverControl {
    /** Queues work that the stream's own thread runs. */
    void enqueue(Stream stream, Runnable work);

    /** Makes every later call of the driver fail, as a kernel's fault does. */
    void fault(int status);

    int violations();
}
