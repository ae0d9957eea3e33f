package org.backplane.collective.spi;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.backplane.api.BackplaneException;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.RootInfo;
import org.backplane.device.Device;
import org.backplane.spi.BackendContext;
import org.backplane.spi.Owner;

/** The {@link Collectives} of every provider: all checks and lifetimes, over a {@link CollectiveDriver}. */
public final class CheckedCollectives implements Collectives {
    /** Libraries allocate for each rank before they wait, so a stray number must not reach them. */
    private static final int MOST_RANKS = 1 << 20;

    private final Owner owner;
    private final CollectiveDriver driver;
    private final CollectiveDriver.Traits traits;

    private CheckedCollectives(Owner owner, CollectiveDriver driver) {
        this.owner = owner;
        this.driver = driver;
        this.traits = driver.traits();
    }

    /** Provides the contract and its features, during {@code open}. The backend must need the driver's accelerator. */
    public static void provide(BackendContext context, CollectiveDriver driver) {
        context.feature(BUFFERS_OF + driver.traits().accelerator());
        if (driver.traits().multiProcess()) {
            context.feature(MULTI_PROCESS);
        }
        context.provide(Collectives.class, new CheckedCollectives(context, driver));
    }

    private boolean takes(Device device) {
        return device.backend().equals(traits.accelerator());
    }

    @Override
    public RootInfo newRootInfo(Device device) {
        if (!takes(device)) {
            return Pairing.find(driver, device).newRootInfo(device);
        }
        return RootInfo.unsafeOf(traits.name(), device.call(driver::newRootInfo), traits.multiProcess());
    }

    @Override
    public Communicator join(RootInfo root, int rank, int size, Device device, Duration deadline) {
        if (!takes(device)) {
            return Pairing.find(driver, device).join(root, rank, size, device, deadline);
        }
        if (size < 1 || size > MOST_RANKS) {
            throw new IllegalArgumentException(
                    "a communicator cannot have " + size + " ranks: pass 1 to " + MOST_RANKS);
        }
        CheckedCommunicator.requireRank(rank, size);
        if (!requireNonNull(deadline, "deadline").isPositive()) {
            throw new IllegalArgumentException("a deadline of " + deadline + " leaves no time: pass a positive one");
        }
        byte[] payload = payloadOf(root, device);
        AbortAccess access = new AbortAccess();
        Communicator handle = owner.own(Communicator.class, children -> {
            RankDriver joined = await(payload, rank, size, device, deadline);
            Communicator checked = new CheckedCommunicator(traits.name(), rank, size, device, joined, children, access);
            access.open(checked);
            return checked;
        });
        return new AbortableCommunicator(handle, access);
    }

    private byte[] payloadOf(RootInfo root, Device device) {
        if (!root.backend().equals(traits.name())) {
            throw new IllegalArgumentException(
                    "the root info is of %s, and a rank on %s uses %s: give all ranks one kind of device; backend:list says why one is unavailable"
                            .formatted(root.backend(), device, traits.name()));
        }
        byte[] payload = root.payload();
        if (payload.length != traits.rootInfoBytes()) {
            throw new IllegalArgumentException("a root info of %s has %d bytes, and this has %d: use newRootInfo"
                    .formatted(traits.name(), traits.rootInfoBytes(), payload.length));
        }
        return payload;
    }

    private RankDriver await(byte[] root, int rank, int size, Device device, Duration deadline) {
        String who = "rank %d of %d on %s".formatted(rank, size, traits.name());
        try {
            return driver.join(root, rank, size, device, deadline);
        } catch (TimeoutException e) {
            throw new BackplaneException(
                    "%s was not set up within %d ms, as %s: start all ranks with one new root info, or allow more time"
                            .formatted(who, TimeUnit.MILLISECONDS.convert(deadline), e.getMessage()),
                    e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BackplaneException(who + " was interrupted while it waited for the others", e);
        }
    }
}
