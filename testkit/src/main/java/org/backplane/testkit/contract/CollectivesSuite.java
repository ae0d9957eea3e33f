package org.backplane.testkit.contract;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.backplane.collective.DataType.FLOAT32;
import static org.backplane.collective.DataType.INT32;
import static org.backplane.collective.DataType.INT8;
import static org.backplane.collective.Reduction.SUM;
import static org.backplane.testkit.contract.Rank.series;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.backplane.api.BackplaneException;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.RootInfo;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What all {@link Collectives} do. A provider's test extends it. Its methods share one set of ranks. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class CollectivesSuite {
    /** Stands behind the elements that an operation may write. Every type holds it exactly. */
    private static final long MARK = 96;

    private List<Rank> ranks;

    protected abstract Collectives collectives();

    /** Returns the device of each rank. */
    protected abstract List<Device> devices();

    /** Ends what the library may still be doing for rank 0 of 2, which has given up. */
    protected void afterGivingUp(RootInfo root) throws Exception {}

    protected final void eachRank(Rank.Body body) throws Exception {
        if (ranks == null) {
            ranks = Rank.join(collectives(), devices());
        }
        Rank.each(ranks, body);
    }

    protected final void closeRanks() throws Exception {
        if (ranks != null) {
            eachRank(rank -> assertThat(rank.communicator.asyncError()).isEmpty());
            eachRank(Rank::close);
            ranks = null;
        }
    }

    private static long[] marked(long... values) {
        return series(values.length + 1, i -> i < values.length ? values[i] : MARK);
    }

    private static long[] marks(int count) {
        return series(count, _ -> MARK);
    }

    @Test
    protected void eachRankKnowsItsPlace() throws Exception {
        Set<Integer> seen = ConcurrentHashMap.newKeySet();
        eachRank(rank -> {
            assertThat(rank.communicator.device()).isEqualTo(devices().get(rank.index));
            assertThat(rank.size).isEqualTo(devices().size());
            assertThat(rank.communicator.supports(FLOAT32, SUM)).isTrue();
            seen.add(rank.index);
        });
        assertThat(seen).hasSameSizeAs(devices());
    }

    private static boolean isFloat8(DataType type) {
        return type == DataType.FLOAT8_E4M3 || type == DataType.FLOAT8_E5M2;
    }

    /** Small enough for every type. MAX and MIN see a -1, which is the largest number to an unsigned type. */
    private static long input(DataType type, Reduction reduction, int rank, int element) {
        boolean compares = reduction == Reduction.MAX || reduction == Reduction.MIN;
        boolean adds = reduction == SUM || reduction == Reduction.AVERAGE;
        long value = rank < 4 ? (rank + element) % (isFloat8(type) ? 2 : 3) + 1 : adds ? 0 : 1;
        return rank == element % 5 && (compares || !type.name().startsWith("U")) ? -value : value;
    }

    /** The inputs of an average are multiplied by the number of ranks, so it is the sum of the plain ones. */
    private static long expected(DataType type, Reduction reduction, int size, int element) {
        Comparator<Long> order = type.name().startsWith("U") ? Long::compareUnsigned : Long::compare;
        BinaryOperator<Long> step = switch (reduction) {
            case SUM, AVERAGE -> Long::sum;
            case PRODUCT -> (a, b) -> a * b;
            case MAX -> BinaryOperator.maxBy(order);
            case MIN -> BinaryOperator.minBy(order);
        };
        return IntStream.range(0, size)
                .mapToObj(rank -> input(type, reduction, rank, element))
                .reduce(step)
                .orElseThrow();
    }

    @ParameterizedTest
    @EnumSource
    protected void allReducesEachTypeOrSaysThatItCannot(DataType type) throws Exception {
        int count = 15;
        eachRank(rank -> {
            for (Reduction how : Reduction.values()) {
                if (how == Reduction.AVERAGE && Integer.bitCount(rank.size) > 1) {
                    continue; // A library may multiply by a rounded reciprocal, which only a power of two survives.
                }
                long scale = how == Reduction.AVERAGE ? rank.size : 1;
                Buffer send = rank.buffer(type, series(count, i -> scale * input(type, how, rank.index, i)));
                Buffer receive = rank.buffer(type, marks(count + 1));
                Runnable call = () -> rank.communicator.allReduce(send, receive, count, type, how, rank.stream);
                if (rank.communicator.supports(type, how)) {
                    call.run();
                    assertThat(rank.read(receive, type))
                            .as("%s", how)
                            .isEqualTo(marked(series(count, i -> expected(type, how, rank.size, i))));
                } else {
                    assertThatThrownBy(call::run)
                            .isInstanceOf(IllegalArgumentException.class)
                            .hasMessageContainingAll(type.name(), how.name())
                            .hasMessageContaining(rank.communicator.supports(FLOAT32, how) ? "FLOAT32" : "use SUM");
                }
            }
        });
    }

    @Test
    protected void queuedOperationsRunInOrderAndInPlace() throws Exception {
        int count = 50_001;
        eachRank(rank -> {
            Buffer buffer = rank.buffer(INT32, series(count, i -> rank.index == 0 ? i : 0));
            Buffer copy = rank.buffer(INT32, marks(count));
            for (int round = 0; round < 3; round++) {
                rank.communicator.allReduce(buffer, buffer, count, INT32, SUM, rank.stream);
            }
            rank.communicator.allReduce(buffer, buffer, 0, INT32, SUM, rank.stream);
            rank.stream.copy(buffer, copy);
            assertThat(rank.read(copy, INT32)).isEqualTo(series(count, i -> (long) i * rank.size * rank.size));
        });
    }

    @Test
    protected void reducesToTheRootAloneAndScattersByBlock() throws Exception {
        eachRank(rank -> {
            int root = rank.size - 1;
            long total = rank.size * (rank.size + 1L) / 2;
            Buffer send = rank.buffer(FLOAT32, series(2 * rank.size, i -> (rank.index + 1L) * i));
            Buffer reduced = rank.buffer(FLOAT32, marks(3));
            Buffer scattered = rank.buffer(FLOAT32, marks(3));
            Buffer ownBlock = rank.slice(send, 8L * rank.index, 8);

            rank.communicator.reduce(send, reduced, 2, FLOAT32, SUM, root, rank.stream);
            rank.communicator.reduceScatter(send, scattered, 2, FLOAT32, SUM, rank.stream);
            rank.communicator.reduceScatter(send, ownBlock, 2, FLOAT32, SUM, rank.stream);

            long[] block = series(2, i -> total * (2L * rank.index + i));
            assertThat(rank.read(reduced, FLOAT32)).isEqualTo(rank.index == root ? marked(0, total) : marks(3));
            assertThat(rank.read(scattered, FLOAT32)).isEqualTo(marked(block));
            assertThat(rank.read(ownBlock, FLOAT32)).isEqualTo(block);
        });
    }

    @ParameterizedTest
    @EnumSource
    protected void broadcastsGathersAndExchangesEveryType(DataType type) throws Exception {
        DataType held = isFloat8(type) ? INT8 : type; // FP8 has too few whole numbers to tell the places apart.
        eachRank(rank -> {
            int root = rank.size - 1;
            int all = 2 * rank.size;
            Buffer shared = rank.buffer(held, rank.index, rank.index + 1, MARK + rank.index);
            Buffer send = rank.buffer(held, series(all, i -> (long) all * rank.index + i));
            Buffer gathered = rank.buffer(held, marks(all + 1));
            Buffer exchanged = rank.buffer(held, marks(all + 1));
            Buffer inPlace = rank.buffer(held, series(all, i -> i / 2 == rank.index ? i : MARK));
            Buffer ownBlock = rank.slice(inPlace, 2L * rank.index * type.byteSize(), 2L * type.byteSize());

            rank.communicator.broadcast(shared, 2, type, root, rank.stream);
            rank.communicator.allGather(send, gathered, 2, type, rank.stream);
            rank.communicator.allGather(ownBlock, inPlace, 2, type, rank.stream);
            rank.communicator.allToAll(send, exchanged, 2, type, rank.stream);

            assertThat(rank.read(shared, held)).containsExactly(root, root + 1, MARK + rank.index);
            assertThat(rank.read(gathered, held)).isEqualTo(marked(series(all, i -> (long) all * (i / 2) + i % 2)));
            assertThat(rank.read(inPlace, held)).isEqualTo(series(all, i -> i));
            assertThat(rank.read(exchanged, held))
                    .isEqualTo(marked(series(all, i -> (long) all * (i / 2) + 2L * rank.index + i % 2)));
        });
    }

    @Test
    protected void passesAMessageRoundTheRing() throws Exception {
        assumeTrue(devices().size() > 1, "needs two devices");
        eachRank(rank -> {
            Buffer mine = rank.buffer(INT32, rank.index, 9);
            Buffer theirs = rank.buffer(INT32, marks(3));
            int before = (rank.index + rank.size - 1) % rank.size;
            if (rank.index != 0) {
                rank.communicator.receive(theirs, 2, INT32, before, rank.stream);
            }
            rank.communicator.send(mine, 2, INT32, (rank.index + 1) % rank.size, rank.stream);
            if (rank.index == 0) {
                rank.communicator.receive(theirs, 2, INT32, before, rank.stream);
            }
            assertThat(rank.read(theirs, INT32)).isEqualTo(marked(before, 9));
        });
    }

    @Test
    protected void anIntegerAverageIsRoundedTowardsZero() throws Exception {
        eachRank(rank -> {
            if (rank.communicator.supports(INT32, Reduction.AVERAGE)) {
                long total = rank.index == 0 ? 3L * rank.size - 1 : 0;
                TensorView values = rank.tensor(INT32, total, -total);
                rank.communicator.allReduce(values, values, Reduction.AVERAGE, rank.stream);
                assertThat(rank.read(values.buffer(), INT32)).containsExactly(2, -2);
            }
        });
    }

    @Test
    protected void tensorsGiveAnOperationItsCountAndType() throws Exception {
        eachRank(rank -> {
            Communicator comm = rank.communicator;
            int n = rank.size;
            TensorView ones = rank.tensor(FLOAT32, series(n, _ -> 1));
            TensorView sums = rank.tensor(FLOAT32, marks(n));
            TensorView reduced = rank.tensor(FLOAT32, marks(n));
            TensorView scattered = rank.tensor(FLOAT32, MARK);
            TensorView own = rank.tensor(FLOAT32, rank.index);
            TensorView gathered = TensorView.of(rank.buffer(FLOAT32, marks(n + 1)), ElementType.FLOAT32, n, 1);
            TensorView exchanged = rank.tensor(FLOAT32, marks(n));

            comm.allReduce(ones, sums, SUM, rank.stream);
            comm.reduce(sums, reduced, SUM, 0, rank.stream);
            comm.broadcast(reduced, 0, rank.stream);
            comm.reduceScatter(reduced, scattered, SUM, rank.stream);
            comm.allGather(own, gathered, rank.stream);
            comm.allToAll(gathered, exchanged, rank.stream);

            assertThat(rank.read(scattered.buffer(), FLOAT32)).containsExactly((long) n * n * n);
            assertThat(rank.read(gathered.buffer(), FLOAT32)).isEqualTo(marked(series(n, i -> i)));
            assertThat(rank.read(exchanged.buffer(), FLOAT32)).containsOnly(rank.index);
        });
    }

    @Test
    protected void aTensorOfAnyTypeIsMovedAndOneThatDoesNotFitIsRefused() throws Exception {
        eachRank(rank -> {
            Communicator comm = rank.communicator;
            Stream stream = rank.stream;
            Buffer bytes = rank.buffer(INT8, rank.index + 1, rank.index + 2, rank.index);
            TensorView flags = TensorView.of(bytes, ElementType.BOOL, 2);
            TensorView ints = rank.tensor(INT32, marks(rank.size + 1));
            TensorView one = rank.tensor(INT32, 1);
            TensorView gaps = new TensorView(bytes, flags.descriptor().withStrides(2));

            comm.broadcast(TensorView.of(bytes, ElementType.INT4, 4), 0, stream);

            assertThat(rank.read(bytes, INT8)).containsExactly(1, 2, rank.index);
            assertThat(comm.supports(ElementType.BOOL, SUM)).isFalse();
            refused("no library reduces bool", () -> comm.allReduce(flags, flags, SUM, stream));
            refused("inside a byte", () -> comm.broadcast(TensorView.of(bytes, ElementType.INT4, 3), 0, stream));
            refused("no gaps", () -> comm.broadcast(gaps, 0, stream));
            refused("one type", () -> comm.allReduce(one, rank.tensor(FLOAT32, 1), SUM, stream));
            refused("blocks of one size", () -> comm.allReduce(one, ints, SUM, stream));
            refused("blocks of one size", () -> comm.allGather(one, ints, stream));
        });
    }

    @Test
    protected void inAGroupEveryRankCanSendFirst() throws Exception {
        assumeTrue(devices().size() > 1, "needs two devices");
        eachRank(rank -> {
            Communicator communicator = rank.communicator;
            Stream stream = rank.stream;
            int next = (rank.index + 1) % rank.size;
            int previous = (rank.index + rank.size - 1) % rank.size;
            TensorView mine = rank.tensor(INT32, rank.index, 9);
            TensorView theirs = rank.tensor(INT32, marks(2));

            communicator.group(() -> {
                communicator.send(mine, next, stream);
                communicator.receive(theirs, previous, stream);
            });

            assertThat(rank.read(theirs.buffer(), INT32)).containsExactly(previous, 9);
        });
    }

    @Test
    protected void aGroupMixesOperationsAndKeepsTheirBuffers() throws Exception {
        assumeTrue(devices().size() > 1, "needs two devices");
        eachRank(rank -> {
            Communicator comm = rank.communicator;
            int next = (rank.index + 1) % rank.size;
            int previous = (rank.index + rank.size - 1) % rank.size;
            TensorView sum = rank.tensor(INT32, 1);
            TensorView gathered = rank.tensor(INT32, marks(rank.size));
            TensorView first = rank.tensor(INT32, MARK);
            TensorView second = rank.tensor(INT32, marks(2));
            TensorView own = rank.tensor(INT32, rank.index);
            TensorView pair = rank.tensor(INT32, 7, 8);

            comm.group(() -> {
                comm.send(own, next, rank.stream);
                comm.allReduce(sum, sum, SUM, rank.stream);
                comm.group(() -> comm.send(pair, next, rank.stream));
                pair.buffer().close();
                comm.allGather(own, gathered, rank.stream);
                comm.receive(first, previous, rank.stream);
                comm.receive(second, previous, rank.stream);
            });

            assertThat(rank.read(sum.buffer(), INT32)).containsExactly(rank.size);
            assertThat(rank.read(gathered.buffer(), INT32)).isEqualTo(series(rank.size, i -> i));
            assertThat(rank.read(first.buffer(), INT32)).containsExactly(previous);
            assertThat(rank.read(second.buffer(), INT32)).containsExactly(7, 8);
        });
    }

    @Test
    protected void aGroupThatIsRefusedOrThrowsQueuesNothing() throws Exception {
        eachRank(rank -> {
            Communicator comm = rank.communicator;
            TensorView one = rank.tensor(INT32, 1);
            TensorView other = rank.tensor(INT32, MARK);
            Runnable sum = () -> comm.allReduce(one, other, SUM, rank.stream);

            refused(
                    "overlap",
                    () -> comm.group(() -> {
                        sum.run();
                        comm.allReduce(other, other, SUM, rank.stream);
                    }));
            try (Stream second = comm.device().newStream()) {
                refused(
                        "one stream",
                        () -> comm.group(() -> {
                            sum.run();
                            comm.barrier(second);
                        }));
            }
            comm.group(() -> {});
            comm.barrier(rank.stream);

            assertThat(rank.read(other.buffer(), INT32)).containsExactly(MARK);
        });
    }

    @Test
    protected void aBarrierHoldsTheStreamUntilTheLastRankComes() throws Exception {
        eachRank(Rank::connect);
        CountDownLatch othersWait = new CountDownLatch(devices().size() - 1);
        eachRank(rank -> {
            if (rank.index == 0) {
                othersWait.await();
            }
            rank.communicator.barrier(rank.stream);
            if (rank.index != 0) {
                assertThat(rank.stream.isIdle()).isFalse();
                othersWait.countDown();
            }
            rank.stream.synchronize();
        });
    }

    @Test
    protected void badArgumentsAreRefusedBeforeAnythingIsQueued() throws Exception {
        eachRank(rank -> {
            Communicator comm = rank.communicator;
            Stream stream = rank.stream;
            int all = 2 * rank.size;
            Buffer large = rank.buffer(INT32, marks(all + 1));
            Buffer other = rank.buffer(INT32, marks(all + 1));
            Buffer oneShort = rank.slice(large, 0, 4L * all - 1);
            Buffer closed = rank.buffer(INT32, 1);
            closed.close();
            List<ThrowingCallable> tooSmall = List.of(
                    () -> comm.allReduce(oneShort, other, all, INT32, SUM, stream),
                    () -> comm.reduce(other, oneShort, all, INT32, SUM, 0, stream),
                    () -> comm.broadcast(oneShort, all, INT32, 0, stream),
                    () -> comm.allGather(other, oneShort, 2, INT32, stream),
                    () -> comm.reduceScatter(oneShort, other, 2, INT32, SUM, stream),
                    () -> comm.allToAll(oneShort, other, 2, INT32, stream),
                    () -> comm.allToAll(other, oneShort, 2, INT32, stream));
            tooSmall.forEach(call -> assertThatThrownBy(call).isInstanceOf(IndexOutOfBoundsException.class));
            refused("count", () -> comm.allReduce(large, other, -1, INT32, SUM, stream));
            refused("count", () -> comm.allGather(large, other, 1L << 62, INT32, stream));
            refused("no rank", () -> comm.broadcast(large, 1, INT32, rank.size, stream));
            refused("no rank", () -> comm.receive(large, 1, INT32, -1, stream));
            refused("own peer", () -> comm.send(large, 1, INT32, rank.index, stream));
            refused("aligned", () -> comm.broadcast(rank.slice(large, 1, 4), 1, INT32, 0, stream));
            refused("overlap", () -> comm.allReduce(large, rank.slice(large, 4, 8), 2, INT32, SUM, stream));
            refused("overlap", () -> comm.allGather(rank.slice(large, 4, 8), large, 2, INT32, stream));
            refused("overlap", () -> comm.allToAll(large, large, 1, INT32, stream));
            try (Buffer pinned = comm.device().allocatePinned(4)) {
                refused("pinned", () -> comm.broadcast(pinned, 1, INT32, 0, stream));
                refused("pinned", () -> comm.broadcast(rank.slice(pinned, 0, 4), 1, INT32, 0, stream));
            }
            assertThatThrownBy(() -> comm.broadcast(closed, 1, INT32, 0, stream))
                    .hasMessageContaining("is closed");

            comm.barrier(stream);
            assertThat(rank.read(large, INT32)).containsOnly(MARK);
        });
    }

    protected static void refused(String text, ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(IllegalArgumentException.class).hasMessageContaining(text);
    }

    @Test
    protected void closingWaitsForQueuedWorkAndRefusesMore() throws Exception {
        Rank.each(Rank.join(collectives(), devices()), rank -> {
            try (rank) {
                Buffer buffer = rank.buffer(INT32, 1);
                rank.communicator.allReduce(buffer, buffer, 1, INT32, SUM, rank.stream);
                rank.communicator.close();

                assertThat(rank.stream.isIdle()).isTrue();
                assertThat(rank.read(buffer, INT32)).containsExactly(rank.size);
                assertThatThrownBy(() -> rank.communicator.barrier(rank.stream))
                        .isInstanceOf(IllegalStateException.class);
            }
        });
    }

    @Test
    protected void anAbortEndsACloseThatWaitsForARankThatNeverComes() throws Exception {
        assumeTrue(devices().size() > 1, "needs two devices");
        List<Rank> job = Rank.join(collectives(), devices());
        Rank.each(job, Rank::connect);
        Communicator alone = job.getFirst().communicator;
        alone.barrier(job.getFirst().stream);
        Background<?> closing = Background.run(alone::close).inside("PendingWork");

        assertThat(alone.asyncError()).isEmpty();
        assertThat(alone.abort()).isTrue();

        closing.result();
        assertThatThrownBy(alone::abort).isInstanceOf(IllegalStateException.class);
        Rank.each(job, rank -> {
            if (rank.index != 0) {
                rank.communicator.abort();
            }
            var _ = catchThrowable(rank.stream::synchronize); // It may report the work that was given up.
            rank.close();
        });
    }

    @Test
    protected void anAbortedRankTakesNoMoreWork() throws Exception {
        Rank.each(Rank.join(collectives(), devices()), rank -> {
            try (rank) {
                assertThat(rank.communicator.abort()).isEqualTo(rank.communicator.abort());
                assertThat(rank.communicator.asyncError()).isPresent();
                assertThatThrownBy(() -> rank.communicator.barrier(rank.stream))
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("aborted");
            }
        });
    }

    @Test
    protected void setUpEndsAtItsDeadline() throws Exception {
        Device device = devices().getFirst();
        RootInfo root = collectives().newRootInfo(device);

        assertThatThrownBy(() -> collectives().join(root, 0, 2, device, Duration.ofMillis(300)))
                .isInstanceOf(BackplaneException.class)
                .hasMessageContaining("rank 0 of 2 on " + root.backend() + " was not set up within 300 ms");
        afterGivingUp(root);
    }

    @Test
    protected void setUpEndsAtAnInterrupt() throws Exception {
        Device device = devices().getFirst();
        RootInfo root = collectives().newRootInfo(device);
        Background<Boolean> joining = Background.call(() -> {
            assertThatThrownBy(() -> collectives().join(root, 0, 2, device, Duration.ofSeconds(Long.MAX_VALUE)))
                    .hasMessageContaining("interrupted");
            return Thread.interrupted();
        });
        while (joining.thread().getState() != Thread.State.TIMED_WAITING
                && !joining.task().isDone()) {
            Thread.onSpinWait();
        }
        joining.thread().interrupt();

        assertThat(joining.result()).as("the flag is kept").isTrue();
        afterGivingUp(root);
    }

    @Test
    protected void aBadSetUpIsRefusedAtOnce() {
        Device device = devices().getFirst();
        RootInfo root = collectives().newRootInfo(device);
        RootInfo foreign = RootInfo.unsafeOf("other", root.payload(), true);
        RootInfo tooShort = RootInfo.unsafeOf(root.backend(), new byte[1], true);

        refused("no rank 2", () -> collectives().join(root, 2, 2, device, Rank.PATIENCE));
        refused("0 ranks", () -> collectives().join(root, 0, 0, device, Rank.PATIENCE));
        refused("ranks: pass", () -> collectives().join(root, 0, Integer.MAX_VALUE, device, Rank.PATIENCE));
        refused("deadline", () -> collectives().join(root, 0, 1, device, Duration.ZERO));
        refused("is of other", () -> collectives().join(foreign, 0, 1, device, Rank.PATIENCE));
        refused("this has 1", () -> collectives().join(tooShort, 0, 1, device, Rank.PATIENCE));
        collectives().join(root, 0, 1, device, Rank.PATIENCE).close();
    }
}
