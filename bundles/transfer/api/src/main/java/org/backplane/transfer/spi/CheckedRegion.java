package org.backplane.transfer.spi;

import org.backplane.spi.Owner;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.jspecify.annotations.Nullable;

/** One registration. Each transfer holds its regions, and so the core closes one only after those have ended. */
final class CheckedRegion implements Region {
    private final Endpoint endpoint;
    private final String name;
    private final Memory memory;

    private volatile boolean peersAreDone;

    /** Keeps the caller's handle from being collected, which would deregister memory that peers are using. */
    @SuppressWarnings("UnusedVariable")
    private volatile @Nullable Region kept;

    private CheckedRegion(Endpoint endpoint, String name, Memory memory) {
        this.endpoint = endpoint;
        this.name = name;
        this.memory = memory;
    }

    /** Registers memory, and releases it also if that fails. */
    static Region register(Owner agent, Endpoint endpoint, String name, Memory memory) {
        CheckedRegion region = new CheckedRegion(endpoint, name, memory);
        try {
            Region handle = agent.own(Region.class, _ -> {
                endpoint.add(region);
                return region;
            });
            memory.belongTo(handle);
            region.kept = handle;
            return handle;
        } catch (RuntimeException e) {
            memory.release();
            throw e;
        }
    }

    /** Lets it end once no caller has it. */
    void stopKeeping() {
        kept = null;
    }

    Memory memory() {
        return memory;
    }

    void requireOf(Endpoint user) {
        if (!endpoint.equals(user)) {
            throw new IllegalArgumentException("region '%s' is of agent '%s': register the memory with '%s' too"
                    .formatted(name, endpoint.agent(), user.agent()));
        }
    }

    RemoteRegion asSeenByPeersOf(String agent) {
        return new RemoteRegion(agent, name, kind(), memory.deviceIndex(), memory.unsafeAddress(), byteSize());
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public MemoryKind kind() {
        return memory.kind();
    }

    @Override
    public long byteSize() {
        return memory.byteSize();
    }

    @Override
    public void unsafeClose() {
        peersAreDone = true;
        memory.closeRegion();
    }

    @Override
    public void close() {
        stopKeeping();
        endpoint.remove(this, peersAreDone);
    }
}
