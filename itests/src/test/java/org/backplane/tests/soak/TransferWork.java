package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.soak.Workload.linger;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;
import org.backplane.transfer.TransferException;

/** The workloads of the transfer agents: with a peer process on NIXL and Mooncake's stand-in, and within this one. */
record TransferWork(Installation installation, PeerJvm peer) {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int BLOCK = 4096;

    List<Workload> workloads() {
        TransferAgents mooncake = installation.on("mooncake", TransferAgents.class);
        TransferAgents local = installation.on("local-transfer", TransferAgents.class);
        return List.of(
                new Workload(
                                "TransferAgents on nixl",
                                withPeer("nixl"),
                                random -> fetch(installation.service(TransferAgents.class), "nixl", random))
                        .wokenBy(PeerJvm.SUBJECT),
                new Workload(
                                "TransferAgents on mooncake",
                                withPeer("mooncake"),
                                random -> fetch(mooncake, "mooncake", random))
                        .wokenBy(PeerJvm.SUBJECT),
                new Workload(
                        "TransferAgents on local-transfer",
                        Excuse.ofPartners("local-transfer", TransferException.class::isInstance),
                        random -> within(local, random)));
    }

    private static List<Excuse> withPeer(String backend) {
        return Excuse.all(Excuse.ofObjects(backend), List.of(Excuse.KILLED_PEER));
    }

    private void fetch(TransferAgents agents, String backend, Random random) throws Exception {
        byte[] descriptor = peer.awaitDescriptor(backend);
        try (TransferAgent agent = newAgent(agents)) {
            Excuse.Moved.unless(backend, agent.backend());
            exchange(agent, descriptor, random);
        }
    }

    private static void within(TransferAgents agents, Random random) throws Exception {
        try (TransferAgent other = newAgent(agents);
                TransferAgent agent = newAgent(agents)) {
            other.register(PeerJvm.REGION, PeerJvm.newMemory());
            exchange(agent, other.descriptor(), random);
        }
    }

    static TransferAgent newAgent(TransferAgents agents) {
        return agents.newAgent(
                UUID.randomUUID().toString(), AgentOptions.defaults().withNetworkInterface("lo"));
    }

    /** Reads blocks of the peer's memory, and writes each back to where the next reader checks it. */
    private static void exchange(TransferAgent agent, byte[] descriptor, Random random) throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(BLOCK);
        Region local = agent.register("block", memory);
        RemoteRegion remote = agent.load(descriptor).region(PeerJvm.REGION);
        for (int i = 0; i < 8; i++) {
            int offset = random.nextInt(PeerJvm.BYTES - BLOCK);
            agent.read(new Batch().add(local, 0, remote, offset, BLOCK)).await(PATIENCE);
            assertThat(memory.mismatch(PeerJvm.CONTENT.asSlice(offset, BLOCK)))
                    .as("the first wrong byte")
                    .isEqualTo(-1);
            agent.write(new Batch().add(local, 0, remote, offset, BLOCK)).await(PATIENCE);
            linger(random, 30);
        }
    }
}
