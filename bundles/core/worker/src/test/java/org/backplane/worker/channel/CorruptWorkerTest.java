package org.backplane.worker.channel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.backplane.api.NativeCallException;
import org.backplane.worker.linux.MemoryFile;
import org.backplane.worker.linux.PrivateSocket;
import org.backplane.worker.memory.SharedMemory;
import org.backplane.worker.wire.Input;
import org.backplane.worker.wire.MalformedMessageException;
import org.backplane.worker.wire.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A parent checks all that its worker sends. This process plays the worker, with bytes that no sound one would send. */
class CorruptWorkerTest {
    private static final long SELF = ProcessHandle.current().pid();
    private static final Scope SCOPE = Scope.plain("sample", () -> Duration.ZERO);

    record Pair(int number, TimeUnit unit) {}

    interface Service {
        Pair pair(Runnable callback);
    }

    private final Schema schema = new Schema();
    private Path folder;
    private Peer peer;

    @BeforeEach
    void start(@TempDir Path temporary) throws IOException {
        folder = temporary;
        schema.add(List.of(Service.class));
        peer = new Peer(
                SELF, true, schema, PrivateSocket.listen(folder), fault -> "the worker " + fault.orElse("ended"));
    }

    @AfterEach
    void stop() {
        peer.close("the test is over");
    }

    @Test
    void aDamagedMessageIsReadOrRefusedAndNothingElse() throws IOException {
        byte[] sound;
        try (MessageWriter writer = new MessageWriter(peer, SCOPE)) {
            writer.write(List.of(
                    new Pair(1, TimeUnit.DAYS),
                    Map.of("key", new long[] {1, 2}),
                    new Object[] {Optional.of(Duration.ZERO), new TreeSet<>(List.of(1, 2))},
                    Arena.ofAuto().allocate(8),
                    (Runnable) () -> {},
                    withoutFrames(new NativeCallException("f", 1, "text"))));
            writer.finish(false);
            ByteBuffer[] parts = writer.bytes();
            sound = ByteBuffer.allocate(parts[0].remaining() + parts[1].remaining())
                    .put(parts[0])
                    .put(parts[1])
                    .array();
        }
        assertThat((List<?>) read(sound)).hasSize(6);

        Random random = new Random(18);
        int refused = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] damaged = Arrays.copyOf(sound, round % 10 == 0 ? random.nextInt(1, sound.length) : sound.length);
            damaged[random.nextInt(damaged.length)] =
                    (byte) (random.nextBoolean() ? random.nextInt(24) : random.nextInt());
            try {
                read(damaged);
            } catch (MalformedMessageException _) {
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(1000);
    }

    private static Throwable withoutFrames(Throwable thrown) {
        thrown.setStackTrace(new StackTraceElement[0]);
        return thrown;
    }

    private Object read(byte[] message) {
        return MessageReader.ofAnswer(peer.root(-1, SCOPE), new Input(ByteBuffer.wrap(message)))
                .read(Object.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 3, Integer.MAX_VALUE})
    void anImpossibleAnswerEndsTheWorker(int length) throws Exception {
        try (PrivateSocket socket = PrivateSocket.listen(folder)) {
            peer.reach(socket.descriptor());
            Thread worker = Thread.ofPlatform().start(() -> answer(socket, length));

            assertThatThrownBy(() -> peer.root(-1, SCOPE).as(Service.class).pair(() -> {}))
                    .isExactlyInstanceOf(BackplaneException.class)
                    .hasMessageStartingWith("the worker sent a malformed message");
            worker.join();
        }
    }

    private static void answer(PrivateSocket socket, int length) {
        try (SocketChannel channel = socket.channel().accept()) {
            channel.read(ByteBuffer.allocate(1000));
            channel.write(ByteBuffer.allocate(12).order(ByteOrder.nativeOrder()).putInt(0, length));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void sharedMemoryCannotBeShrunk() throws IOException {
        try (MemoryFile file = MemoryFile.create(SharedMemory.SMALLEST);
                Arena arena = Arena.ofConfined();
                FileChannel other =
                        FileChannel.open(Path.of("/proc/self/fd/" + file.descriptor()), StandardOpenOption.WRITE)) {
            MemorySegment memory = file.map(arena, () -> {});

            assertThatThrownBy(() -> other.truncate(0)).isInstanceOf(IOException.class);
            assertThat(memory.get(JAVA_BYTE, memory.byteSize() - 1)).isZero();
        }
    }

    @Test
    void memoryThatIsSmallerThanItsClaimOrCouldShrinkIsNotMapped() throws IOException {
        Path plain = Files.write(folder.resolve("plain"), new byte[4096]).toRealPath();
        try (MemoryFile file = MemoryFile.create(4096);
                FileChannel _ = FileChannel.open(plain)) {
            assertThatThrownBy(() -> MemoryFile.open(SELF, file.descriptor(), 8192))
                    .hasMessageContaining("does not have 8192 bytes");
            int descriptor = descriptorOf(plain);
            assertThatThrownBy(() -> MemoryFile.open(SELF, descriptor, 4096)).isInstanceOf(IOException.class);
        }
    }

    private static int descriptorOf(Path file) throws IOException {
        try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
            for (Path link : links.toList()) {
                if (Files.exists(link) && Files.isSameFile(link, file)) {
                    return Integer.parseInt(link.getFileName().toString());
                }
            }
        }
        throw new AssertionError(file + " is not open");
    }
}
