package org.backplane.tests.transfer;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.transfer.Engines.LOCAL;
import static org.backplane.tests.transfer.Engines.MOONCAKE;
import static org.backplane.tests.transfer.Engines.NIXL;
import static org.backplane.tests.transfer.Engines.PATIENCE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.BackendResolver;
import org.backplane.api.Requirement;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.runtime.Ffm;
import org.backplane.testkit.Background;
import org.backplane.testkit.contract.Blocks;
import org.backplane.testkit.contract.TransferAgentsSuite;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.Batch;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.Transfer;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The contract on each backend, and the checks that all of them share, within one JVM. */
class TransferAgentsTest {
    private static Engines engines;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        engines = Engines.start(folder);
    }

    @AfterAll
    static void stop() throws Exception {
        engines.close();
    }

    abstract static class OnBackend extends TransferAgentsSuite {
        private final String backend;

        OnBackend(String backend) {
            this.backend = backend;
        }

        @Override
        protected TransferAgent newAgent(String name) {
            return engines.newAgent(backend, name);
        }

        @Override
        protected Device device() {
            return engines.container().service(Accelerator.class).device(0);
        }
    }

    @Nested
    class Local extends OnBackend {
        Local() {
            super(LOCAL);
        }

        @Test
        void mergesRangesThatAreAdjacentOnBothSides() {
            Batch batch = new Batch()
                    .add(local, 10, remote, 110, 10)
                    .add(local, 20, remote, 120, 5)
                    .add(local, 0, remote, 100, 10)
                    .add(local, 7, remote, 7, 0)
                    .add(local, 25, remote, 126, 1);

            assertThat(batch.ranges())
                    .containsExactly(
                            new Batch.Range(local, 0, remote, 100, 25), new Batch.Range(local, 25, remote, 126, 1));
            assertThat(a.write(new Batch()).poll()).isEqualTo(Transfer.State.DONE);
        }

        @Test
        void refusesRangesOutsideEitherSidesRegistrations() {
            long before = Blocks.checksum(theirs);
            RemoteRegion widened = new RemoteRegion("b", "theirs", MemoryKind.HOST, 0, remote.address(), 2L * SIZE);

            assertThatThrownBy(() -> new Batch().add(local, 1, remote, 0, SIZE)).hasMessageContaining("region 'mine'");
            assertThatThrownBy(() -> new Batch().add(local, 0, remote, Long.MAX_VALUE, 2))
                    .hasMessageContaining("region 'theirs' of peer 'b'");
            assertThatThrownBy(() -> new Batch().add(local, -1, remote, 0, 1))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> a.write(Blocks.whole(local, remote).add(local, 0, widened, SIZE, 1)))
                    .hasMessageContaining("not in the loaded descriptor");
            assertThatThrownBy(() -> a.write(Blocks.whole(served, remote))).hasMessageContaining("is of agent 'b'");
            assertThatThrownBy(() -> a.write(Blocks.whole(local, local))).hasMessageContaining("own memory");
            Batch batch = Blocks.whole(local, remote);
            local.close();
            assertThatThrownBy(() -> a.write(batch)).isInstanceOf(IllegalStateException.class);
            assertThat(Blocks.checksum(theirs)).isEqualTo(before);
        }

        @Test
        void refusesMemoryThatItCannotKeep(@TempDir Path folder) {
            MemorySegment freed;
            try (Arena confined = Arena.ofConfined();
                    Arena shared = Arena.ofShared()) {
                freed = shared.allocate(8);
                assertThatThrownBy(() -> a.register("x", confined.allocate(8))).hasMessageContaining("confined");
                assertThatThrownBy(() -> a.register("mine", freed)).hasMessageContaining("another name");
                assertThatThrownBy(() -> a.register("x", freed.asReadOnly())).hasMessageContaining("read-only");
            }
            assertThatThrownBy(() -> a.register("x", freed)).hasMessageContaining("closed");
            assertThatThrownBy(() -> a.register("x", MemorySegment.ofArray(new byte[8])))
                    .hasMessageContaining("heap");
            assertThatThrownBy(() -> a.register("x", mine.asSlice(SIZE - 1))).hasMessageContaining("overlaps");
            assertThatThrownBy(() -> a.register("x", arena.allocate(0))).hasMessageContaining("0 bytes");
            assertThatThrownBy(() -> a.register("x\0", arena.allocate(8))).hasMessageContaining("control character");
            assertThatThrownBy(() -> a.register("x", folder.resolve("no/file"), 8))
                    .hasMessageContaining("its folder does not exist");
        }

        @Test
        @SuppressWarnings("MustBeClosedChecker") // When each can close is the subject.
        void keepsAnArenaOpenForAsLongAsAPeerMayWriteToIt() {
            Arena unseen = Arena.ofShared();
            Arena vouchedFor = Arena.ofShared();
            Arena seen = Arena.ofShared();
            Region first = b.register("vouched for", vouchedFor.allocate(8));
            Region second = b.register("seen", seen.allocate(8));
            RemoteRegion stale = a.load(b.descriptor()).region("seen");
            Region third = b.register("unseen", unseen.allocate(8));
            assertThatThrownBy(unseen::close).isInstanceOf(IllegalStateException.class);

            first.unsafeClose();
            second.close();
            third.close();

            vouchedFor.close();
            unseen.close();
            assertThatThrownBy(seen::close).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(() ->
                            a.write(new Batch().add(local, 0, stale, 0, 8)).await(PATIENCE))
                    .hasMessageContaining("deregistered region 'seen'");
            b.close();
            seen.close();
        }

        @Test
        void closingEndsAWaitForNotifications() throws Exception {
            assertThat(b.awaitNotifications(Duration.ZERO)).isEmpty();
            Background<?> waiter = Background.run(() -> b.awaitNotifications(ChronoUnit.FOREVER.getDuration()));
            while (waiter.thread().getState() != Thread.State.TIMED_WAITING) {
                Thread.yield();
            }

            b.close();

            assertThatThrownBy(waiter::result).isInstanceOf(IllegalStateException.class);
        }

        @Test
        void saysWhatToInstallForAPeerElsewhere() {
            try (TransferAgent other = engines.newAgent(NIXL, "other")) {
                assertThatThrownBy(() -> a.load(other.descriptor())).hasMessageContainingAll("'other'", "pip install");
                assertThatThrownBy(() -> a.load(other.nativeDescriptor())).hasMessageContaining("pip install");
                assertThatThrownBy(() -> other.load(a.descriptor())).hasMessageContaining("uses the backend " + LOCAL);
            }
        }
    }

    @Nested
    class Nixl extends OnBackend {
        Nixl() {
            super(NIXL);
        }

        @Test
        void refusesEveryDamagedDescriptorAndKeepsThePeer() throws Exception {
            byte[] sound = b.descriptor();
            byte[] raw = b.nativeDescriptor();
            for (int index = 0; index < sound.length; index++) {
                byte[] flipped = sound.clone();
                flipped[index] ^= (byte) (1 << index % 8);
                byte[] cut = Arrays.copyOf(sound, index);
                assertThatThrownBy(() -> a.load(flipped)).isInstanceOf(IllegalArgumentException.class);
                assertThatThrownBy(() -> a.load(cut)).isInstanceOf(IllegalArgumentException.class);
            }
            for (int length = 0; length < raw.length; length++) {
                byte[] cut = Arrays.copyOf(raw, length);
                assertThatThrownBy(() -> a.unsafeLoadNative(cut)).isInstanceOf(IllegalArgumentException.class);
            }
            sound[5] = 2;

            assertThatThrownBy(() -> a.load(sound)).hasMessageContaining("format version 2");
            assertThatThrownBy(() -> a.load(new byte[17 << 20])).hasMessageContaining("at most 16777216 bytes");
            assertThatThrownBy(() -> a.load(a.descriptor())).hasMessageContaining("own name");
            a.write(Blocks.whole(local, remote)).await(PATIENCE);
        }

        @Test
        void aRegisteredBufferNeitherDelaysNorEndsWithAnUpdateOfItsAccelerator() throws Exception {
            Device device = engines.container().service(Accelerator.class).device(0);
            Buffer buffer = device.allocate(SIZE);
            try (org.backplane.device.Stream stream = device.newStream()) {
                stream.copy(mine, buffer);
            }
            Region kept = a.register("buffer", buffer);

            Background<?> update = Background.run(engines.container().built("backplane-device-host")::update);

            assertThat(update.task()).succeedsWithin(PATIENCE.minusSeconds(10)); // The drain takes all of it.
            a.write(Blocks.whole(kept, remote)).await(PATIENCE);
            assertThat(theirs.mismatch(mine)).isEqualTo(-1);
        }

        @Test
        void leavesTheJvmItsSignals() throws Throwable {
            for (int signal : List.of(/* HUP */ 1, /* ILL */ 4, /* BUS */ 7, /* FPE */ 8, /* SEGV */ 11)) {
                // A JVM under nohup has no handler for the first.
                assertThat(handlerOf(signal)).as("signal %d", signal).matches(".*/libjvm.so|");
            }
        }
    }

    @Nested
    class Mooncake extends OnBackend {
        Mooncake() {
            super(MOONCAKE);
        }

        @Test
        void asksAPeerAgainThoughTheEngineRemembersIt() {
            byte[] stale = b.descriptor();
            b.close();
            a.invalidate("b");

            assertThatThrownBy(() -> a.load(stale)).hasMessageContainingAll("peer 'b'", "nothing answers");
        }

        @Test
        void listensOnlyWhenAnInterfaceIsNamed() {
            assertThatThrownBy(() -> engines.of(MOONCAKE).newAgent("c")).hasMessageContaining("every address");
        }
    }

    @Test
    void choosesByNameOrRequirement() {
        BackendResolver resolver = engines.container().resolver();
        TransferAgents far =
                resolver.resolve(TransferAgents.class, Requirement.any().features(TransferAgents.OTHER_PROCESSES));
        TransferAgents impossible = resolver.resolve(
                TransferAgents.class, Requirement.any().backend(LOCAL).features(TransferAgents.OTHER_PROCESSES));

        try (TransferAgent agent = far.newAgent("a")) {
            assertThat(agent.backend()).isEqualTo(NIXL);
        }
        assertThat(resolver.awaitBackend(NIXL).version()).map(Object::toString).contains("1.5.2");
        assertThatThrownBy(() -> impossible.newAgent("a")).hasMessageContaining(TransferAgents.OTHER_PROCESSES);
        assertThatThrownBy(() -> far.newAgent("a", AgentOptions.defaults().withNetworkInterface("lo,TLS=x")))
                .hasMessageContaining("no network interface");
    }

    @Test
    void nixlListensOnlyOnceItIsToBeReachedAndOnlyOnLoopback() throws Throwable {
        List<Sockets.Listener> before = Sockets.listeners();
        try (TransferAgent agent = engines.of(NIXL).newAgent("a")) {
            agent.register("memory", Arena.ofAuto().allocate(8));
            assertThat(Sockets.listeners()).isSubsetOf(before);

            agent.descriptor();

            assertThat(Sockets.listeners())
                    .filteredOn(listener -> !before.contains(listener))
                    .isNotEmpty()
                    .allMatch(listener -> listener.address().isLoopbackAddress());
        }
        assertThat(Sockets.listeners()).isSubsetOf(before);
    }

    @Test
    void anIdleNixlAgentHasNoThreadThatRuns() throws Exception {
        Set<Path> before = threads();
        try (TransferAgent agent = engines.newAgent(NIXL, "idle")) {
            agent.descriptor();
            Set<Path> started = threads();
            started.removeAll(before);

            // A thread that spins is never asleep, however loaded the host is.
            assertThat(started).isNotEmpty();
            for (Path thread : started) {
                while (Files.exists(thread) && !isAsleep(thread)) {
                    Thread.sleep(1);
                }
            }
        }
    }

    private static boolean isAsleep(Path thread) {
        try {
            return Files.readString(thread.resolve("stat")).contains(") S ");
        } catch (IOException ended) {
            return true;
        }
    }

    private static Set<Path> threads() throws IOException {
        try (Stream<Path> all = Files.list(Path.of("/proc/self/task"))) {
            return all.collect(Collectors.toCollection(HashSet::new));
        }
    }

    /** Returns the line of the memory map that has a signal's handler, or nothing if it has none. */
    private static String handlerOf(int signal) throws Throwable {
        MemorySegment sigaction =
                Linker.nativeLinker().defaultLookup().find("sigaction").orElseThrow();
        MemorySegment action = Arena.ofAuto().allocate(256, 8);
        int status = (int) Ffm.downcall(FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS), false)
                .invokeExact(sigaction, signal, MemorySegment.NULL, action);
        assertThat(status).isZero();
        long handler = action.get(JAVA_LONG, 0);
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> {
                    String[] range = line.split("[- ]", 3);
                    return Long.parseUnsignedLong(range[0], 16) <= handler
                            && handler < Long.parseUnsignedLong(range[1], 16);
                })
                .collect(joining());
    }
}
