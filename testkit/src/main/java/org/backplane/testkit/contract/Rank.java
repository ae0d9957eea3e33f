package org.backplane.testkit.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.RootInfo;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.TensorView;

/** One rank of a test's job, with a stream and the buffers that it has made. */
public final class Rank implements AutoCloseable {
    public static final Duration PATIENCE = Duration.ofSeconds(90);

    public interface Body {
        void run(Rank rank) throws Exception;
    }

    public final Communicator communicator;
    public final Stream stream;
    public final int index;
    public final int size;
    private final List<Buffer> buffers = new ArrayList<>();

    private Rank(Communicator communicator) {
        this.communicator = communicator;
        this.stream = communicator.device().newStream();
        this.index = communicator.rank();
        this.size = communicator.size();
    }

    /** Sets up one rank for each entry of the list. */
    public static List<Rank> join(Collectives collectives, List<Device> devices) throws Exception {
        RootInfo root = collectives.newRootInfo(devices.getFirst());
        Rank[] ranks = new Rank[devices.size()];
        together(
                ranks.length,
                index -> () -> ranks[index] =
                        new Rank(collectives.join(root, index, ranks.length, devices.get(index), PATIENCE)));
        return List.of(ranks);
    }

    /** Runs the body for all ranks at once. */
    public static void each(List<Rank> ranks, Body body) throws Exception {
        together(ranks.size(), index -> () -> {
            body.run(ranks.get(index));
            return true;
        });
    }

    /** Every other thread is virtual. The first failure is thrown at once, since the others may wait for that rank. */
    private static void together(int count, IntFunction<Callable<Object>> work) throws Exception {
        AtomicInteger started = new AtomicInteger();
        ExecutorCompletionService<Object> threads =
                new ExecutorCompletionService<>(task -> (started.getAndIncrement() % 2 == 0
                                ? Thread.ofVirtual()
                                : Thread.ofPlatform().daemon())
                        .start(task));
        for (int index = 0; index < count; index++) {
            var _ = threads.submit(work.apply(index));
        }
        for (int index = 0; index < count; index++) {
            threads.take().get();
        }
    }

    public static long[] series(int count, IntToLongFunction value) {
        return IntStream.range(0, count).mapToLong(value).toArray();
    }

    /** Returns a buffer with these values, which is closed with this rank. */
    public Buffer buffer(DataType type, long... values) {
        Buffer buffer = communicator.device().allocate((long) values.length * type.byteSize());
        buffers.add(buffer);
        stream.copy(encode(type, values), buffer);
        return buffer;
    }

    /** Returns a tensor of one axis with these values, which is closed with this rank. */
    public TensorView tensor(DataType type, long... values) {
        return TensorView.of(buffer(type, values), type.elementType(), values.length);
    }

    /** Meets the other ranks once, since a library may hold the caller of a first barrier while it connects. */
    public void connect() {
        communicator.barrier(stream);
        stream.synchronize();
    }

    /** Returns a slice, which is closed with this rank. */
    public Buffer slice(Buffer buffer, long offset, long bytes) {
        buffers.add(buffer.slice(offset, bytes));
        return buffers.getLast();
    }

    public long[] read(Buffer buffer, DataType type) {
        MemorySegment data = Arena.ofAuto().allocate(buffer.byteSize(), Long.BYTES);
        stream.copy(buffer, data);
        return series((int) (data.byteSize() / type.byteSize()), i -> switch (type) {
            case INT8, UINT8 -> data.getAtIndex(JAVA_BYTE, i);
            case INT16, UINT16 -> data.getAtIndex(JAVA_SHORT, i);
            case INT32, UINT32 -> data.getAtIndex(JAVA_INT, i);
            case INT64, UINT64 -> data.getAtIndex(JAVA_LONG, i);
            case FLOAT8_E4M3, FLOAT8_E5M2 -> (long) fromFloat8(data.getAtIndex(JAVA_BYTE, i), type);
            case FLOAT16 -> (long) Float.float16ToFloat(data.getAtIndex(JAVA_SHORT, i));
            case BFLOAT16 -> (long) Float.intBitsToFloat(data.getAtIndex(JAVA_SHORT, i) << 16);
            case FLOAT32 -> (long) data.getAtIndex(JAVA_FLOAT, i);
            case FLOAT64 -> (long) data.getAtIndex(JAVA_DOUBLE, i);
        });
    }

    private static MemorySegment encode(DataType type, long[] values) {
        MemorySegment data = Arena.ofAuto().allocate((long) values.length * type.byteSize(), Long.BYTES);
        for (int i = 0; i < values.length; i++) {
            long value = values[i];
            switch (type) {
                case INT8, UINT8 -> data.setAtIndex(JAVA_BYTE, i, (byte) value);
                case INT16, UINT16 -> data.setAtIndex(JAVA_SHORT, i, (short) value);
                case INT32, UINT32 -> data.setAtIndex(JAVA_INT, i, (int) value);
                case INT64, UINT64 -> data.setAtIndex(JAVA_LONG, i, value);
                case FLOAT8_E4M3, FLOAT8_E5M2 -> data.setAtIndex(JAVA_BYTE, i, toFloat8(value, type));
                case FLOAT16 -> data.setAtIndex(JAVA_SHORT, i, Float.floatToFloat16((float) value));
                case BFLOAT16 -> data.setAtIndex(JAVA_SHORT, i, (short) (Float.floatToIntBits((float) value) >> 16));
                case FLOAT32 -> data.setAtIndex(JAVA_FLOAT, i, (float) value);
                case FLOAT64 -> data.setAtIndex(JAVA_DOUBLE, i, (double) value);
            }
        }
        return data;
    }

    private static double fromFloat8(int bits, DataType type) {
        int width = type == DataType.FLOAT8_E4M3 ? 3 : 2;
        int bias = type == DataType.FLOAT8_E4M3 ? 7 : 15;
        int exponent = (bits & 0x7f) >> width;
        double fraction = (bits & ((1 << width) - 1)) / (double) (1 << width);
        double magnitude = exponent == 0 ? Math.scalb(fraction, 1 - bias) : Math.scalb(1 + fraction, exponent - bias);
        return (bits & 0x80) == 0 ? magnitude : -magnitude;
    }

    private static byte toFloat8(long value, DataType type) {
        return (byte) IntStream.range(0, 256)
                .filter(bits -> fromFloat8(bits, type) == (double) value)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(type + " cannot hold " + value + " exactly"));
    }

    @Override
    public void close() {
        try (stream) {
            communicator.close();
            buffers.forEach(Buffer::close);
        }
    }
}
