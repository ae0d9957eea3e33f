package org.backplane.tests.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.backplane.api.BackendResolver;
import org.backplane.api.Requirement;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.Reduction;
import org.backplane.collective.RootInfo;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Notification;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;
import org.junit.jupiter.api.Test;
import org.osgi.service.component.annotations.Reference;

/** From {@code accelerators.md}, {@code collectives.md}, {@code modules.md} and {@code transfer.md}. */
abstract class ContractExamples {
    @Reference
    Accelerator accelerator;

    @Reference
    Collectives collectives;

    @Reference
    TransferAgents agents;

    @Reference
    Modules modules;

    private final BackendResolver resolver;
    private final Path folder;
    private final List<byte[]> published = new ArrayList<>();

    ContractExamples(Container container, Path folder) {
        accelerator = container.service(Accelerator.class);
        collectives = container.service(Collectives.class);
        agents = container.service(TransferAgents.class);
        modules = container.service(Modules.class);
        resolver = container.resolver();
        this.folder = folder;
    }

    @Test
    void dataGoesToADeviceAndBack() {
        MemorySegment data = MemorySegment.ofArray(new byte[] {1, 2, 3});
        MemorySegment back = MemorySegment.ofArray(new byte[3]);
        long bytes = data.byteSize();

        try (Stream stream = accelerator.device(0).newStream();
                PinnedBuffer input = stream.device().allocatePinned(bytes);
                Buffer buffer = stream.device().allocate(bytes)) {
            input.segment().copyFrom(data);
            stream.copy(input, buffer);
            stream.copy(buffer, back);
        }

        assertThat(back.toArray(ValueLayout.JAVA_BYTE)).containsExactly(1, 2, 3);
    }

    @Test
    void twoRanksAddTheirGradients() throws Exception {
        Device device = accelerator.device(0);

        RootInfo root = collectives.newRootInfo(device);

        Background<float[]> other = Background.call(() -> allReduce(root, 1, device, 10, 20));
        assertThat(allReduce(root, 0, device, 1, 2)).containsExactly(11, 22);
        assertThat(other.result()).containsExactly(11, 22);
    }

    private float[] allReduce(RootInfo root, int rank, Device device, float... values) throws Exception {
        int size = 2;
        int count = values.length;
        try (Stream copies = device.newStream();
                Buffer buffer = device.allocate((long) count * Float.BYTES)) {
            copies.copy(MemorySegment.ofArray(values), buffer);

            try (Stream stream = device.newStream();
                    Communicator communicator = collectives.join(root, rank, size, device, Duration.ofMinutes(2))) {
                TensorView gradients = TensorView.of(buffer, ElementType.FLOAT32, count);
                communicator.allReduce(gradients, gradients, Reduction.SUM, stream);
                stream.synchronize();
            }

            copies.copy(buffer, MemorySegment.ofArray(values));
            return values;
        }
    }

    interface Kernels {
        void addOne(Tensor x, Tensor y);
    }

    @Test
    void aKernelIsCalledTypedAndDynamically() throws Exception {
        Path headers = Needs.wheel("apache-tvm-ffi").resolve("tvm_ffi/include");
        Path library = CCompiler.compile("docs/demo.c", folder.resolve("libdemo.so"), "-I" + headers);
        Tensor x = Tensor.copyOf(new float[] {1, 2});
        Tensor y = Tensor.copyOf(new float[2]);
        Object text;

        modules.load("demo", library);
        try (KernelModule module = modules.module("demo");
                KernelFunction describe = module.function("describe")) {
            module.bind(Kernels.class).addOne(x, y);
            text = describe.call(x, "any", List.of(1));
        }

        assertThat(y.toFloats()).containsExactly(2, 3);
        assertThat(text).isEqualTo("3 arguments, the last an array");
    }

    @Test
    void aBlockIsWrittenToAPeer() throws Exception {
        byte[] requestId = "request 7".getBytes(UTF_8);
        try (TransferAgent decode = agents.newAgent("decode")) {
            MemorySegment cache = Arena.ofAuto().allocate(1 << 17).fill((byte) 1);
            decode.register("cache", cache);
            byte[] descriptorOfDecode = decode.descriptor();

            try (Arena arena = Arena.ofShared();
                    TransferAgent agent = agents.newAgent("prefill")) {
                Region mine = agent.register("cache", arena.allocate(1 << 20));
                publish(agent.descriptor());
                RemoteRegion theirs = agent.load(descriptorOfDecode).region("cache");

                Batch batch = new Batch().add(mine, 0, theirs, 4096, 65536).notifying(requestId);
                agent.write(batch).await(Duration.ofSeconds(10));
            }

            assertThat(decode.awaitNotifications(Duration.ofMinutes(1)))
                    .containsExactly(new Notification("prefill", requestId));
            assertThat(cache.asSlice(4095, 65538).toArray(ValueLayout.JAVA_BYTE))
                    .startsWith(1, 0)
                    .endsWith(0, 1);
            assertThat(published)
                    .singleElement()
                    .satisfies(bytes -> assertThat(bytes).startsWith("BPTA".getBytes(UTF_8)));
        }
    }

    private void publish(byte[] descriptor) {
        published.add(descriptor);
    }

    @Test
    void aTransferBackendIsChosenByNameOrFeature() {
        resolver.disable("mooncake");
        resolver.disable("nixl");

        TransferAgents named =
                resolver.resolve(TransferAgents.class, Requirement.any().backend("mooncake"));
        TransferAgents remote =
                resolver.resolve(TransferAgents.class, Requirement.any().features(TransferAgents.OTHER_PROCESSES));

        assertThatThrownBy(() -> named.newAgent("a")).hasMessageContaining("mooncake is disabled");
        assertThatThrownBy(() -> remote.newAgent("a")).hasMessageContaining("nixl is disabled");
    }
}
