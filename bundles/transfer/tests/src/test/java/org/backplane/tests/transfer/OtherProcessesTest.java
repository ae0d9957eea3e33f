package org.backplane.tests.transfer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.transfer.Engines.LOCAL;
import static org.backplane.tests.transfer.Engines.MOONCAKE;
import static org.backplane.tests.transfer.Engines.NIXL;
import static org.backplane.tests.transfer.Engines.PATIENCE;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.backplane.api.BackendRetiredException;
import org.backplane.testkit.Background;
import org.backplane.testkit.contract.Blocks;
import org.backplane.tests.support.Needs;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.AgentOptions.Transport;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Notification;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.Transfer;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An agent of this JVM with peers in other processes, which pause, die and restart. */
class OtherProcessesTest {
    private static final int SIZE = 16 << 20;
    private static Engines engines;
    private static PeerProcess peer;

    private final Arena arena = Arena.ofShared();
    private final MemorySegment memory = Blocks.fill(arena.allocate(SIZE), 1);
    private TransferAgent agent;
    private Region local;
    private RemoteRegion remote;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        engines = Engines.start(folder);
        engines.container().resolver().awaitBackends(); // The peers then find the probes' verdicts.
        peer = new PeerProcess(engines);
    }

    @AfterAll
    static void stop() throws Exception {
        try (PeerProcess last = peer) {
            assertThat(last.finish()).isZero();
        } finally {
            engines.close();
        }
    }

    @AfterEach
    void closingTheAgentFreesItsMemory() throws Exception {
        if (peer.isAlive()) {
            peer.resume();
        } else {
            peer = new PeerProcess(engines);
        }
        if (agent != null) {
            agent.close();
        }
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }

    private void meet(String backend, Transport transport, MemorySegment mine) throws Exception {
        agent = engines.newAgent(backend, "java", transport);
        local = agent.register("cache", mine);
        remote = agent.load(peer.open(backend, transport, mine.byteSize())).region("cache");
    }

    private void writeAndCompare() throws Exception {
        agent.write(Blocks.whole(local, remote)).await(PATIENCE);
        assertThat(peer.checksum(SIZE)).isEqualTo(Blocks.checksum(memory));
    }

    @Test
    void movesAGibibyteEachWayOnTcpAndOnSharedMemory() throws Throwable {
        long size = 1L << 30;
        long block = 256 << 10;
        MemorySegment large = arena.allocate(size);
        for (Transport transport : Transport.values()) {
            meet(NIXL, transport, large);
            long theirs = peer.fill(transport.name().hashCode());
            List<Integer> fetched = Blocks.shuffled((int) (size / block), 1);
            List<Integer> placed = Blocks.shuffled(fetched.size(), 2);

            agent.read(Blocks.scatter(local, remote, fetched, block)).await(PATIENCE);
            agent.write(Blocks.scatter(local, remote, placed, block).notifying("placed".getBytes(UTF_8)))
                    .await(PATIENCE);

            assertThat(Blocks.checksum(large, inverse(fetched), block)).isEqualTo(theirs);
            assertThat(peer.notification()).isEqualTo("placed");
            assertThat(peer.checksum(size))
                    .isNotEqualTo(theirs)
                    .isEqualTo(Blocks.checksum(large, inverse(placed), block));
            if (transport == Transport.TCP) {
                assertThat(Sockets.bytesCarried()).isGreaterThan(2 * size);
            } else {
                assertThat(Sockets.bytesCarried()).isLessThan(size / 100);
            }
            agent.close();
        }
    }

    private static List<Integer> inverse(List<Integer> order) {
        return IntStream.range(0, order.size())
                .boxed()
                .sorted(Comparator.comparing(order::get))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {NIXL, MOONCAKE})
    void aPausedPeerTimesOutAndTheMemoryOutlastsAClose(String backend) throws Exception {
        meet(backend, Transport.TCP, memory);
        writeAndCompare();
        long theirs = peer.fill(5);
        peer.pause();

        Transfer read = agent.read(Blocks.whole(local, remote));
        assertThatThrownBy(() -> read.await(Duration.ofMillis(100)))
                .isInstanceOf(TimeoutException.class)
                .hasMessageContaining("peer 'peer'");
        agent.close();

        assertThatThrownBy(arena::close).isInstanceOf(IllegalStateException.class);
        peer.resume();
        assertThat(read.future()).succeedsWithin(PATIENCE);
        assertThat(Blocks.checksum(memory)).isEqualTo(theirs);
    }

    @ParameterizedTest
    @ValueSource(strings = {NIXL, MOONCAKE})
    void aKilledPeerFailsItsTransfersAndItsSuccessorIsLoaded(String backend) throws Exception {
        meet(backend, Transport.TCP, memory);
        writeAndCompare();
        peer.pause();
        Batch batch = Blocks.scatter(local, remote, Blocks.shuffled(2048, 1), SIZE / 2048);
        List<Transfer> running = List.of(agent.write(batch), agent.read(batch));

        peer.close();
        peer = new PeerProcess(engines);

        running.forEach(OtherProcessesTest::assertFailsByName);
        assertFailsByName(agent.write(batch));
        remote = agent.load(peer.open(backend, Transport.TCP, SIZE)).region("cache");
        writeAndCompare();
    }

    @Test
    void sharedMemoryServesAPausedPeerAndFailsOnAKilledOne() throws Exception {
        meet(NIXL, Transport.UNSAFE_SHARED_MEMORY, memory);
        writeAndCompare();
        long theirs = peer.fill(8);
        peer.pause();
        Batch batch = Blocks.whole(local, remote);
        agent.read(batch).await(PATIENCE);
        assertThat(Blocks.checksum(memory)).isEqualTo(theirs);
        Background<?> writer = Background.run(() -> {
            while (true) {
                agent.write(batch).await(PATIENCE);
            }
        });

        peer.close();
        peer = new PeerProcess(engines);

        assertThatThrownBy(writer::result).isInstanceOf(TransferException.class);
        assertFailsByName(agent.read(batch));
        remote = agent.load(peer.open(NIXL, Transport.UNSAFE_SHARED_MEMORY, SIZE))
                .region("cache");
        writeAndCompare();
    }

    @Test
    void aPeerCannotWritePastAnAgentWithTheDefaultTransport() throws Exception {
        agent = engines.newAgent(NIXL, "java", Transport.UNSAFE_SHARED_MEMORY);
        local = agent.register("cache", memory);
        remote = agent.load(peer.open(NIXL, AgentOptions.defaults().transport(), SIZE))
                .region("cache");
        writeAndCompare();
        Blocks.fill(memory, 9);
        peer.pause();

        Transfer write = agent.write(Blocks.whole(local, remote));

        assertThatThrownBy(() -> write.await(Duration.ofMillis(300))).isInstanceOf(TimeoutException.class);
        peer.resume();
        write.await(PATIENCE);
        assertThat(peer.checksum(SIZE)).isEqualTo(Blocks.checksum(memory));
    }

    @Test
    void ucxsListOfTransportsDoesNotBringSharedMemoryBack() throws Throwable {
        agent = engines.of(NIXL).newAgent("java", AgentOptions.defaults().withParameter("engine_config", "TLS=all"));
        local = agent.register("cache", memory);
        remote = agent.load(peer.open(NIXL, Transport.UNSAFE_SHARED_MEMORY, SIZE))
                .region("cache");

        writeAndCompare();

        assertThat(Sockets.bytesCarried()).isGreaterThan(SIZE);
    }

    private static void assertFailsByName(Transfer transfer) {
        assertThatThrownBy(() -> transfer.await(PATIENCE))
                .isInstanceOfSatisfying(
                        TransferException.class, e -> assertThat(e.target()).isEqualTo("peer"))
                .hasMessageContaining("peer 'peer'");
        assertThat(transfer.future()).isCompletedExceptionally();
    }

    @ParameterizedTest
    @ValueSource(strings = {NIXL, MOONCAKE})
    void anUpdateOfThisBundleLetsARunningTransferEnd(String backend) throws Exception {
        meet(backend, Transport.TCP, memory);
        long theirs = peer.fill(6);
        peer.pause();
        Transfer read = agent.read(Blocks.whole(local, remote).notifying("read".getBytes(UTF_8)));

        Background<?> update = Background.run(engines.bundle(backend)::update);

        assertThatThrownBy(() -> agent.awaitNotifications(PATIENCE)).isInstanceOf(BackendRetiredException.class);
        assertThatThrownBy(arena::close).isInstanceOf(IllegalStateException.class);
        assertThat(read.poll()).isEqualTo(Transfer.State.RUNNING);
        peer.resume();
        update.result();
        read.await(PATIENCE);
        assertThat(Blocks.checksum(memory)).isEqualTo(theirs);
        assertThat(peer.notification()).isEqualTo("read");
        meet(backend, Transport.TCP, Blocks.fill(memory, 7));
        writeAndCompare();
    }

    @ParameterizedTest
    @CsvSource({"nixl, TCP", "nixl, UNSAFE_SHARED_MEMORY", "mooncake, TCP"})
    void anUpdateOfThePeersBundleLosesNoAcknowledgedWrite(String backend, Transport transport) throws Exception {
        meet(backend, transport, memory);
        writeAndCompare();
        Background<?> update = Background.run(() -> peer.updateBundle(backend));

        // Each round changes the bytes that it writes, and they count once the write is done.
        int block = 64 << 10;
        MemorySegment acknowledged = MemorySegment.ofArray(memory.toArray(JAVA_BYTE));
        long offset = 0;
        try {
            for (int round = 0; ; round++, offset = (offset + block) % SIZE) {
                MemorySegment part = Blocks.fill(memory.asSlice(offset, block), round);
                agent.write(new Batch().add(local, offset, remote, offset, block))
                        .await(PATIENCE);
                acknowledged.asSlice(offset, block).copyFrom(part);
            }
        } catch (TransferException e) {
            assertThat(e).hasMessageContaining("peer 'peer'");
        }
        update.result();

        remote = agent.load(peer.open(backend, transport, SIZE)).region("cache");
        agent.read(Blocks.whole(local, remote)).await(PATIENCE);
        memory.asSlice(offset, block).copyFrom(acknowledged.asSlice(offset, block)); // That write failed.
        assertThat(memory.mismatch(acknowledged)).isEqualTo(-1);
    }

    @Test
    void theLocalBackendSaysWhatReachesAnotherProcess() throws Exception {
        assertThatThrownBy(() -> meet(LOCAL, Transport.TCP, memory))
                .hasMessageContainingAll("peer 'peer' is in another process", "pip install");
    }

    @Test
    void exchangesDataWithNixlsPythonAgent() throws Exception {
        ProcessBuilder builder = new ProcessBuilder(
                        "python3",
                        "-B",
                        Path.of(getClass().getResource("/transfer/peer.py").toURI())
                                .toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment()
                .putAll(Map.of(
                        "PYTHONPATH", engines.nixl() + File.pathSeparator + Needs.wheel("numpy"),
                        "NIXL_LOG_LEVEL", "ERROR",
                        "UCX_LOG_FILE", "stderr",
                        "UCX_MODULES", "^efa",
                        "UCX_NET_DEVICES", "lo"));
        Process python = builder.start();
        try {
            MemorySegment mine = memory.asSlice(0, 1 << 20);
            byte[] reversed = new byte[(int) mine.byteSize()];
            for (int index = 0; index < reversed.length; index++) {
                reversed[index] = mine.get(JAVA_BYTE, reversed.length - 1 - index);
            }
            agent = engines.newAgent(NIXL, "java");
            local = agent.register("cache", mine);
            String metadata = Base64.getEncoder().encodeToString(agent.nativeDescriptor());
            python.outputWriter().append(metadata + " " + mine.address() + "\n").flush();
            remote = agent.unsafeLoadNative(
                            Base64.getDecoder().decode(python.inputReader().readLine()))
                    .region("0");

            agent.write(Blocks.whole(local, remote).notifying("written\0".getBytes(UTF_8)))
                    .await(PATIENCE);

            assertThat(agent.awaitNotifications(PATIENCE))
                    .containsExactly(new Notification("python", "reversed".getBytes(UTF_8)));
            assertThat(mine.mismatch(MemorySegment.ofArray(reversed))).isEqualTo(-1);
            mine.fill((byte) 0);
            agent.read(Blocks.whole(local, remote)).await(PATIENCE);
            assertThat(mine.mismatch(MemorySegment.ofArray(reversed))).isEqualTo(-1);
            python.outputWriter().close();
            assertThat(python.waitFor()).isZero();
        } finally {
            python.destroyForcibly();
        }
    }
}
