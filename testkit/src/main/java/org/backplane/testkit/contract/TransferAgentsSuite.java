package org.backplane.testkit.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Notification;
import org.backplane.transfer.Peer;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.Transfer;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What all transfer agents do. A provider's test extends it. Before each test, agent {@code a} has loaded {@code b}, and
 * each has one region.
 */
public abstract class TransferAgentsSuite {
    protected static final int SIZE = 4 << 20;
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    protected final Arena arena = Arena.ofShared();
    protected final MemorySegment mine = Blocks.fill(arena.allocate(SIZE), 1);
    protected final MemorySegment theirs = Blocks.fill(arena.allocate(SIZE), 2);
    protected TransferAgent a;
    protected TransferAgent b;
    protected Region local;
    protected Region served;
    protected RemoteRegion remote;

    /** Returns an agent that reaches the others from this method. It should listen on loopback alone. */
    protected abstract TransferAgent newAgent(String name);

    /** Returns a device whose buffers the agents can register, such as that of {@code host}. */
    protected abstract Device device();

    @BeforeEach
    protected void meet() {
        a = newAgent("à 甲");
        b = newAgent("b");
        local = a.register("mine", mine);
        served = b.register("theirs", theirs);
        remote = a.load(b.descriptor()).region("theirs");
    }

    @AfterEach
    protected void closingTheAgentsFreesTheirMemory() {
        a.close();
        b.close();
        arena.close();
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // When it can close is the subject.
    protected void aForgottenAgentServesTheRegionsThatAreKeptAndThenEnds() throws Exception {
        Arena lent = Arena.ofShared();
        TransferAgent forgotten = newAgent("forgotten");
        Region kept = forgotten.register("kept", lent.allocate(8));
        forgotten.register("dropped", lent.allocate(8));
        forgotten.load(b.descriptor());
        RemoteRegion stillThere = a.load(forgotten.descriptor()).region("kept");
        WeakReference<TransferAgent> collected = new WeakReference<>(forgotten);
        forgotten = null;
        collectUntil(() -> collected.refersTo(null));

        a.write(new Batch().add(local, 0, stillThere, 0, 8)).await(PATIENCE);
        kept.close();

        // Memory that peers have seen is the last thing that an agent lets go.
        collectUntil(() -> catchThrowable(lent::close) == null);
        assertThatThrownBy(() ->
                        a.write(new Batch().add(local, 0, stillThere, 0, 8)).await(PATIENCE))
                .isInstanceOf(TransferException.class);
    }

    private static void collectUntil(BooleanSupplier done) throws InterruptedException {
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
            System.gc();
            Thread.sleep(20);
        }
    }

    @Test
    protected void movesSeededRangesAndNothingElse() throws Exception {
        SplittableRandom random = new SplittableRandom(7);
        MemorySegment myModel = MemorySegment.ofArray(mine.toArray(JAVA_BYTE));
        MemorySegment theirModel = MemorySegment.ofArray(theirs.toArray(JAVA_BYTE));
        for (int round = 0; round < 8; round++) {
            boolean write = round % 2 == 0;
            int slots = 1 << (round / 2 * 4);
            int slotBytes = SIZE / slots;
            List<Integer> order = Blocks.shuffled(slots, round);
            Batch batch = new Batch();
            for (int slot = 0; slot < slots; slot++) {
                long bytes = random.nextInt(slotBytes + 1);
                long here = (long) slot * slotBytes + random.nextLong(slotBytes - bytes + 1);
                long there = (long) order.get(slot) * slotBytes + random.nextLong(slotBytes - bytes + 1);
                batch.add(local, here, remote, there, bytes);
                MemorySegment myPart = myModel.asSlice(here, bytes);
                MemorySegment theirPart = theirModel.asSlice(there, bytes);
                (write ? theirPart : myPart).copyFrom(write ? myPart : theirPart);
            }

            (write ? a.write(batch) : a.read(batch)).await(PATIENCE);

            assertThat(mine.mismatch(myModel)).as("round %d", round).isEqualTo(-1);
            assertThat(theirs.mismatch(theirModel)).as("round %d", round).isEqualTo(-1);
        }
    }

    @Test
    protected void notifiesAfterTheDataThoughNobodyWaits() throws Exception {
        byte[] message = {0, -1, 'x', 0};

        Transfer transfer = a.write(Blocks.whole(local, remote).notifying(message));

        assertThat(b.awaitNotifications(PATIENCE)).containsExactly(new Notification("à 甲", message));
        assertThat(theirs.mismatch(mine)).isEqualTo(-1);
        assertThat(transfer.future()).succeedsWithin(PATIENCE);
        assertThat(transfer.poll()).isEqualTo(Transfer.State.DONE);
        assertThat(transfer.byteSize()).isEqualTo(SIZE);
    }

    @Test
    protected void deliversMessagesOfEverySizeInOrder() throws Exception {
        List<Notification> sent = IntStream.of(0, 1, 9000, TransferAgent.MAX_NOTIFICATION_BYTES, 2)
                .mapToObj(
                        size -> new Notification(a.name(), mine.asSlice(0, size).toArray(JAVA_BYTE)))
                .toList();

        sent.forEach(notification -> a.send("b", notification.message()));

        List<Notification> arrived = new ArrayList<>();
        while (arrived.size() < sent.size()) {
            arrived.addAll(b.awaitNotifications(PATIENCE));
        }
        assertThat(arrived).isEqualTo(sent);
        assertThat(b.drainNotifications()).isEmpty();
        assertThatThrownBy(() -> a.send("b", new byte[TransferAgent.MAX_NOTIFICATION_BYTES + 1]))
                .hasMessageContaining("at most 65536 bytes");
    }

    @Test
    protected void servesManyVirtualThreadsWhileThePeerIsLoadedAgain() throws Exception {
        int part = SIZE / 64;
        List<Future<?>> writers = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (long offset = 0; offset < SIZE; offset += part) {
                Batch batch = new Batch().add(local, offset, remote, offset, part);
                writers.add(threads.submit(() -> a.write(batch).future().get()));
                if (offset % (16L * part) == 0) {
                    b.register("passing", arena.allocate(8)).close();
                    a.load(b.descriptor());
                }
            }
        }

        assertThat(writers).allSatisfy(writer -> assertThat(writer).succeedsWithin(PATIENCE));
        assertThat(theirs.mismatch(mine)).isEqualTo(-1);
    }

    @Test
    protected void followsAPeersRegistrations() throws Exception {
        MemorySegment later = arena.allocate(SIZE);
        b.register("later", later);
        assertThatThrownBy(() -> a.peer("b").orElseThrow().region("later"))
                .hasMessageContaining("load a new descriptor");

        a.write(Blocks.whole(local, a.load(b.descriptor()).region("later"))).await(PATIENCE);
        served.close();
        Peer peer = a.load(b.descriptor());

        assertThat(later.mismatch(mine)).isEqualTo(-1);
        assertThat(peer.covers(peer.region("later"), 1, SIZE - 1)).isTrue();
        assertThat(peer.covers(peer.region("later"), 1, SIZE)).isFalse();
        assertThat(peer.covers(remote, 0, 1)).isFalse();
        assertThatThrownBy(() -> a.write(Blocks.whole(local, remote)))
                .hasMessageContaining("'theirs' is not in the loaded descriptor of peer 'b'");
    }

    @Test
    protected void invalidatingLetsARunningTransferEnd() throws Exception {
        Transfer running = a.read(Blocks.whole(local, remote));

        assertThat(a.invalidate("b")).isTrue();

        assertThat(a.invalidate("b")).isFalse();
        assertThat(a.peer("b")).isEmpty();
        assertThatThrownBy(() -> a.send("b", new byte[1]))
                .isInstanceOf(TransferException.class)
                .hasMessageContaining("no peer 'b'");
        running.await(PATIENCE);
        assertThat(mine.mismatch(theirs)).isEqualTo(-1);
        a.load(b.descriptor());
        a.write(Blocks.whole(local, remote)).await(PATIENCE);
    }

    @Test
    protected void closingLetsARunningTransferEnd() throws Exception {
        Transfer running = a.read(Blocks.whole(local, remote));

        a.close();

        running.await(PATIENCE);
        assertThat(mine.mismatch(theirs)).isEqualTo(-1);
        assertThatThrownBy(a::descriptor).isInstanceOf(IllegalStateException.class);
    }

    @Test
    protected void failsByNameOnceThePeerHasClosed() throws Exception {
        a.write(Blocks.whole(local, remote)).await(PATIENCE);

        b.close();

        theirs.fill((byte) 0);
        assertThatThrownBy(() -> a.write(Blocks.whole(local, remote)).await(PATIENCE))
                .isInstanceOf(TransferException.class)
                .hasMessageContaining("peer 'b'");
        assertThat(theirs.toArray(JAVA_BYTE)).isEqualTo(new byte[SIZE]);
    }

    @Test
    protected void aDescriptorOfAClosedPeerDoesNotKeepItsSuccessorOut() throws Exception {
        a.write(Blocks.whole(local, remote)).await(PATIENCE);
        b.register("later", arena.allocate(8));
        byte[] stale = b.descriptor();
        b.close();

        // Once into the connection that it has, and once into a new one.
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> a.write(Blocks.whole(local, a.load(stale).region("theirs")))
                            .await(PATIENCE))
                    .hasMessageContaining("peer 'b'");
        }

        b = newAgent("b");
        b.register("theirs", theirs.fill((byte) 0));
        a.write(Blocks.whole(local, a.load(b.descriptor()).region("theirs"))).await(PATIENCE);
        assertThat(theirs.mismatch(mine)).isEqualTo(-1);
    }

    @Test
    protected void aDoneTransfersNotificationOutlastsItsSender() throws Exception {
        byte[] message = mine.asSlice(0, TransferAgent.MAX_NOTIFICATION_BYTES).toArray(JAVA_BYTE);

        a.write(Blocks.whole(local, remote).notifying(message)).await(PATIENCE);
        a.close();

        assertThat(b.awaitNotifications(PATIENCE)).containsExactly(new Notification("à 甲", message));
    }

    @Test
    protected void keepsABufferThatItsOwnerCloses(@TempDir Path folder) throws Exception {
        Device device = device();
        Buffer buffer = device.allocate(SIZE);
        try (Stream stream = device.newStream()) {
            stream.copy(mine, buffer);
        }
        Region onDevice = a.register("buffer", buffer);
        Region file = a.register("file", folder.resolve("кэш 1"), SIZE);

        buffer.close();

        a.write(Blocks.whole(onDevice, file)).await(PATIENCE);
        a.read(Blocks.whole(onDevice, remote)).await(PATIENCE);
        a.read(Blocks.whole(onDevice, file)).await(PATIENCE);
        a.write(Blocks.whole(onDevice, remote)).await(PATIENCE);
        assertThat(theirs.mismatch(mine)).isEqualTo(-1);
    }

    @Test
    protected void registersJustTheBytesOfATensor() throws Exception {
        try (Stream stream = device().newStream();
                Buffer buffer = device().allocate(32)) {
            stream.fill(buffer, (byte) 7);
            stream.synchronize();
            Region tensor = a.register("tensor", TensorView.of(buffer, ElementType.FLOAT32, 2, 3));

            a.read(Blocks.whole(tensor, remote)).await(PATIENCE);

            MemorySegment found = arena.allocate(32);
            stream.copy(buffer, found);
            assertThat(tensor.byteSize()).isEqualTo(24);
            assertThat(found.asSlice(0, 24).mismatch(theirs.asSlice(0, 24))).isEqualTo(-1);
            assertThat(found.asSlice(24).toArray(JAVA_BYTE)).containsOnly(7);
        }
    }

    @Test
    protected void offloadsScatteredBlocksToAFileAndBack(@TempDir Path folder) throws Exception {
        Path path = folder.resolve("blocks");
        List<Integer> order = Blocks.shuffled(64, 3);
        long before = Blocks.checksum(mine);
        Batch batch = Blocks.scatter(local, a.register("file", path, SIZE), order, SIZE / 64);
        assertThatThrownBy(() -> a.read(batch).await(PATIENCE)).hasMessageContaining(path + " has 0 bytes");

        a.write(batch).await(PATIENCE);
        mine.fill((byte) 0);
        a.read(batch).await(PATIENCE);

        assertThat(Blocks.checksum(mine)).isEqualTo(before);
        assertThat(Blocks.checksum(MemorySegment.ofArray(Files.readAllBytes(path)), order, SIZE / 64))
                .isEqualTo(before);
    }
}
