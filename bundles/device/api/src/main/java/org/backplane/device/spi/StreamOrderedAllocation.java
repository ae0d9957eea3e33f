package org.backplane.device.spi;

/**
 * Device memory that is allocated and freed in the order of one stream, its home. The memory does not exist until the
 * home stream has reached the allocation, so every other user first waits for an event that is recorded behind that.
 */
final class StreamOrderedAllocation {
    private final DeviceAccess access;
    private final long homeHandle;
    private final StreamSynchronizer home;
    private final long address;
    private final long allocatedEvent;

    /** The number of the home stream's first wait that covers the allocation. */
    private final long coveredBy;

    /** Queues the allocation. It may block, so it needs a platform thread. */
    StreamOrderedAllocation(DeviceAccess access, long homeHandle, StreamSynchronizer home, long bytes) {
        DeviceDriver driver = access.driver();
        this.access = access;
        this.homeHandle = homeHandle;
        this.home = home;
        this.allocatedEvent = driver.createEvent();
        long allocated = 0;
        try {
            allocated = driver.allocateOnStream(homeHandle, bytes);
            driver.recordEvent(homeHandle, allocatedEvent);
        } catch (RuntimeException e) {
            if (allocated != 0) {
                driver.freeOnStream(homeHandle, allocated);
            }
            driver.destroyEvent(allocatedEvent);
            throw e;
        }
        this.address = allocated;
        this.coveredBy = home.nextWait();
    }

    long address() {
        return address;
    }

    /** Makes the work that a stream gets from now on wait for the allocation. */
    void orderBefore(DeviceStream user) {
        if (user.isRecording()) {
            await();
        } else if (!user.synchronizer().equals(home) && !home.hasFinished(coveredBy)) {
            user.access().driver().waitForEvent(user.unsafeHandle(), allocatedEvent);
        }
    }

    /** Waits for the allocation on this thread, for a graph, which may be launched on any stream. */
    void await() {
        if (!home.hasFinished(coveredBy)) {
            access.runBlocking(() -> access.driver().synchronizeEvent(allocatedEvent));
        }
    }

    /** Waits for the other streams that have used the memory, and queues the free behind the home stream's work. */
    void free(PendingWork uses) {
        uses.awaitExcept(home);
        access.runBlocking(() -> {
            try {
                if (!home.runIfOpen(() -> access.driver().freeOnStream(homeHandle, address))) {
                    access.driver().free(DeviceDriver.Memory.DEVICE, address);
                }
            } finally {
                access.driver().destroyEvent(allocatedEvent);
            }
        });
    }
}
