package org.backplane.tests.module;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.backplane.api.GenerationStatus;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.PackedFunction;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.backplane.testkit.Pause;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Kernels on the buffers and streams of the {@code host} accelerator. */
class HostStreamTest extends InModules {
    private static Device device;
    private static Path first;
    private static Path second;

    private Stream stream;
    private Buffer buffer;
    private TensorView x;
    private KernelModule module;
    private KernelFunction add;

    interface Kernels {
        void addVersion(Stream stream, TensorView x, TensorView y);

        double scale(Stream stream, double value);
    }

    @BeforeAll
    static void load() throws Exception {
        startWithDevices(Map.of("backplane.library.path", wheel().toString()));
        device = container.service(Accelerator.class).device(0);
        first = compile("plain.c", "libfirst.so", 1);
        second = compile("plain.c", "libsecond.so", 100);
    }

    @BeforeEach
    void open() {
        modules.load("plain", first);
        module = modules.module("plain");
        add = module.function("add_version");
        stream = device.newStream();
        buffer = device.allocate(4 * Float.BYTES);
        x = TensorView.of(buffer, ElementType.FLOAT32, 4);
        stream.copy(MemorySegment.ofArray(new float[] {1, 2, 3, 4}), buffer);
    }

    @AfterEach
    void close() {
        add.close();
        module.close();
        buffer.close();
        stream.close();
        modules.unload("plain");
    }

    private float[] read(Buffer from) {
        float[] values = new float[4];
        stream.copy(from, MemorySegment.ofArray(values));
        return values;
    }

    /** Stops the stream in a kernel that changes nothing. */
    private Pause stall() throws Exception {
        Pause pause = new Pause();
        Tensor empty = Tensor.allocate(DataType.FLOAT32, 0);
        add.launch(stream, empty, empty, (PackedFunction) _ -> {
            pause.run();
            return null;
        });
        pause.awaitReached();
        return pause;
    }

    @Test
    void aLaunchReturnsAtOnceAndRunsInTheStreamsOrder() throws Exception {
        try (Buffer copy = device.allocate(buffer.byteSize())) {
            Pause pause = stall();

            stream.fill(buffer, (byte) 0);
            add.launch(stream, x, x);
            stream.copy(buffer, copy);
            module.bind(Kernels.class).addVersion(stream, x, x);

            assertThat(stream.isIdle()).isFalse();
            pause.release();
            assertThat(read(copy)).containsExactly(1, 1, 1, 1);
            assertThat(read(buffer)).containsExactly(2, 2, 2, 2);
        }
    }

    @Test
    void aCallForAResultWaitsForTheStream() throws Exception {
        Pause pause = stall();

        Background<Double> result = Background.call(
                        () -> module.bind(Kernels.class).scale(stream, 4))
                .inside("HostStream");

        pause.release();
        assertThat(result.result()).isEqualTo(4);
    }

    @Test
    void aViewMayHaveAnyStridesAndBeOfASlice() {
        TensorView reversed = new TensorView(buffer, x.descriptor().withStrides(-1));
        try (Buffer large = device.allocate(64);
                Buffer slice = large.slice(16, 16)) {
            add.launch(stream, reversed, TensorView.of(slice, ElementType.FLOAT32, 4));

            assertThat(read(slice)).containsExactly(5, 4, 3, 2);
        }
    }

    @Test
    void queuedWorkKeepsItsBufferAndItsLibraryThroughASwap() throws Exception {
        Buffer temporary = device.allocate(buffer.byteSize());
        TensorView between = TensorView.of(temporary, ElementType.FLOAT32, 4);
        Pause pause = stall();
        try (KernelFunction briefly = module.function("add_version")) {
            briefly.launch(stream, x, between);
        }

        modules.load("plain", second);
        add.launch(stream, between, x);
        Background<?> closing = Background.run(temporary::close).inside("HostStream");

        assertThat(generations("plain"))
                .containsExactly(GenerationStatus.State.DRAINING, GenerationStatus.State.SERVING);
        pause.release();
        closing.result();
        assertThat(read(buffer)).containsExactly(102, 103, 104, 105);
        await(() -> generations("plain").getFirst() == GenerationStatus.State.UNLOADED);
    }

    @Test
    void theStreamsNextWaitThrowsAKernelsError() {
        try (KernelFunction raise = module.function("raise")) {
            raise.launch(stream, "out of luck");

            assertThatThrownBy(stream::synchronize)
                    .isInstanceOf(KernelException.class)
                    .hasMessageContaining("out of luck");
            assertThatThrownBy(() -> raise.callOn(stream, "at once")).hasMessageContaining("at once");
        }
    }

    @Test
    void whatAKernelReturnsOfABufferOutlastsIt() {
        try (KernelFunction list = makeList()) {
            Tensor returned = (Tensor) ((List<?>) list.callOn(stream, x)).getFirst();
            buffer.close();

            assertThat(returned.toFloats()).containsExactly(1, 2, 3, 4);
        }
    }

    private static KernelFunction makeList() {
        return modules.findGlobal("ffi.Array").orElseThrow();
    }

    @Test
    void theSharedTypesAreArgumentsAndATensorIsCopiedToABuffer() {
        try (KernelFunction array = makeList()) {
            assertThat(array.call(ElementType.BFLOAT16, device, new DeviceId("cuda", 1)))
                    .isEqualTo(List.of(DataType.BFLOAT16, TensorDevice.CPU, TensorDevice.cuda(1)));
        }
        Tensor matrix = Tensor.copyOf(new float[] {1, 2, 3, 4});

        Tensor.of(matrix.data(), 0, new TensorLayout(DataType.FLOAT32, Shape.of(2, 2), Shape.of(1, 2)))
                .copyTo(buffer, stream);

        assertThat(read(buffer)).containsExactly(1, 3, 2, 4);
    }

    @Test
    void mistakesAreRefusedBeforeAnythingIsQueued() {
        assertThatIllegalArgumentException().isThrownBy(() -> add.call(x, x)).withMessageContaining("launch(stream");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> add.launch(stream, buffer, x))
                .withMessageContaining("TensorView.of");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> add.launch(stream, new int[1], x))
                .withMessageContaining("int[]");
        try (Arena arena = Arena.ofConfined()) {
            Tensor confined = Tensor.of(arena.allocate(16, 4), DataType.FLOAT32, 4);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> add.launch(stream, x, confined))
                    .withMessageContaining("confined");
            add.callOn(stream, x, confined);
            assertThat(confined.toFloats()).containsExactly(2, 3, 4, 5);
        }
        buffer.close();
        assertThatIllegalStateException().isThrownBy(() -> add.launch(stream, x, x));
        stream.synchronize();
        stream.close();
        assertThatIllegalStateException().isThrownBy(() -> add.launch(stream));
    }
}
