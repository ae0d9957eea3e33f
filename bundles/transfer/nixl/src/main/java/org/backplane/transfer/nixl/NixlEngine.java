package org.backplane.transfer.nixl;

import static java.lang.foreign.MemorySegment.NULL;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.ToIntFunction;
import org.backplane.runtime.Ffm;
import org.backplane.transfer.Notification;
import org.backplane.transfer.spi.Engine;
import org.backplane.transfer.spi.Memory;

/** One NIXL agent with the UCX plugin. */
final class NixlEngine implements Engine {
    /**
     * How long the progress thread sleeps when UCX has no event for it. It serves peers' transfers, and with no delay
     * it spins.
     */
    private static final long PROGRESS_DELAY_MICROS = 100_000;

    /** The metadata listener stays off: it binds every address, and spins. */
    private static final NixlBinding.AgentConfig CONFIG = new NixlBinding.AgentConfig(
            /* progressThread= */ true,
            /* listenThread= */ false,
            /* listenPort= */ 0,
            NixlBinding.SYNC_STRICT,
            /* workers= */ 1,
            PROGRESS_DELAY_MICROS,
            /* listenDelayMicros= */ PROGRESS_DELAY_MICROS,
            /* telemetry= */ false);

    /** UCX 1.20 can hang when two agents are made at once. */
    private static final Lock STARTING = new ReentrantLock();

    private final NixlBinding nixl;
    private final MemorySegment agent;
    private long connections;

    private NixlEngine(NixlBinding nixl, MemorySegment agent) {
        this.nixl = nixl;
        this.agent = agent;
    }

    static NixlEngine start(NixlBinding nixl, String name, Map<String, String> parameters) {
        STARTING.lock();
        try {
            MemorySegment agent = Calls.create("create_configured_agent", made -> nixl.createAgent(name, CONFIG, made));
            try {
                addUcx(nixl, agent, parameters);
            } catch (RuntimeException e) {
                nixl.destroyAgent(agent);
                throw e;
            }
            return new NixlEngine(nixl, agent);
        } finally {
            STARTING.unlock();
        }
    }

    private static void addUcx(NixlBinding nixl, MemorySegment agent, Map<String, String> parameters) {
        MemorySegment params = Calls.create("create_params", nixl::createParams);
        try {
            parameters.forEach((key, value) -> Calls.check("params_add", nixl.addParam(params, key, value)));
            MemorySegment[] backend = new MemorySegment[1];
            int status = nixl.createBackend(agent, "UCX", params, backend);
            if (status != NixlBinding.SUCCESS) {
                throw Calls.failure(
                        "create_backend",
                        status,
                        "UCX did not start with " + parameters + ". Check those and the UCX_ variables, and that"
                                + " plugins/libplugin_UCX.so is beside the library; NIXL_LOG_LEVEL=INFO shows more");
            }
            nixl.destroyBackend(backend[0]); // Only the C API's wrapper: the agent owns the backend.
        } finally {
            nixl.destroyParams(params);
        }
    }

    @Override
    public void register(Memory memory) {
        int status = withList(memory, list -> nixl.register(agent, list, NULL));
        if (status != NixlBinding.SUCCESS) {
            throw Calls.failure(
                    "register_mem",
                    status,
                    memory.device()
                            .map(device -> "UCX cannot use the memory of " + device + ": it needs an NVIDIA device, and"
                                    + " the NIXL wheel for its CUDA version")
                            .orElse("check the limit on locked memory (ulimit -l)"));
        }
    }

    @Override
    public void deregister(Memory memory) {
        Calls.check("deregister_mem", withList(memory, list -> nixl.deregister(agent, list, NULL)));
    }

    private int withList(Memory memory, ToIntFunction<MemorySegment> call) {
        MemorySegment list = Calls.create(
                "create_reg_dlist", made -> nixl.createRegistrationList(Calls.memoryType(memory.kind()), made));
        try {
            Calls.check(
                    "reg_dlist_add_desc",
                    nixl.addRegistration(
                            list, memory.unsafeAddress(), memory.byteSize(), memory.deviceIndex(), NULL, 0));
            return call.applyAsInt(list);
        } finally {
            nixl.destroyRegistrationList(list);
        }
    }

    @Override
    public byte[] metadata() {
        long[] bytes = new long[1];
        MemorySegment data = Calls.create("get_local_md", made -> nixl.getMetadata(agent, made, bytes));
        try {
            return Calls.copy(data, bytes[0]);
        } finally {
            Calls.free(nixl, data);
        }
    }

    @Override
    public Connection connect(String peer, byte[] metadata) {
        // No agent's name has a tab, so this is not the agent's own.
        NixlConnection connection = new NixlConnection(nixl, agent, peer, peer + "\t#" + ++connections);
        try {
            connection.refresh(metadata);
        } catch (RuntimeException e) {
            connection.close(); // A load that fails half-way may keep the address.
            throw e;
        }
        return connection;
    }

    @Override
    public List<Notification> drainNotifications() {
        MemorySegment inbox = Calls.create("create_notif_map", nixl::createInbox);
        try {
            Calls.check("get_notifs", nixl.receive(agent, inbox, NULL));
            long[] senders = new long[1];
            Calls.check("notif_map_size", nixl.countSenders(inbox, senders));
            List<Notification> arrived = new ArrayList<>();
            for (long index = 0; index < senders[0]; index++) {
                collect(inbox, index, arrived);
            }
            return Collections.unmodifiableList(arrived);
        } finally {
            nixl.destroyInbox(inbox);
        }
    }

    private void collect(MemorySegment inbox, long senderIndex, List<Notification> into) {
        MemorySegment sender = Calls.create("notif_map_get_agent_at", name -> nixl.sender(inbox, senderIndex, name));
        String name = Ffm.unsafeString(sender);
        long[] count = new long[1];
        Calls.check("notif_map_get_notifs_size", nixl.countMessages(inbox, sender, count));
        MemorySegment[] data = new MemorySegment[1];
        long[] bytes = new long[1];
        for (long index = 0; index < count[0]; index++) {
            Calls.check("notif_map_get_notif", nixl.message(inbox, sender, index, data, bytes));
            into.add(new Notification(name, Calls.copy(data[0], bytes[0])));
        }
    }

    @Override
    public void close() {
        Calls.check("destroy_agent", nixl.destroyAgent(agent));
    }
}
