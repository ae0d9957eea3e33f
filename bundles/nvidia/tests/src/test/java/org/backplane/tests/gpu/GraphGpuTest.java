package org.backplane.tests.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.backplane.device.Buffer;
import org.backplane.device.Event;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.GraphNode;
import org.backplane.nvidia.Kernel;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Background;
import org.backplane.testkit.contract.AcceleratorSuite;
import org.backplane.tests.cuda.CudaDriver;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Graphs, built and captured. */
class GraphGpuTest extends WithKernels {
    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        start(folder, Map.of());
        kernels.compile("saxpy", "saxpy", Program.of(SAXPY), device);
    }

    private byte[] run(Graph graph, Buffer result) {
        try (ExecutableGraph executable = graph.instantiate();
                Stream stream = device.newStream()) {
            executable.launch(stream);
            return AcceleratorSuite.read(stream, result);
        }
    }

    @Test
    void buildsListsAndUpdatesNodes() {
        try (Graph graph = cuda.newGraph(device);
                Buffer first = device.allocate(4);
                Buffer second = device.allocate(4);
                PinnedBuffer out = device.allocatePinned(4)) {
            assertThat(graph.nodes()).isEmpty();
            GraphNode fillFirst = graph.addFill(first, (byte) -2);
            GraphNode fillSecond = graph.addFill(second, (byte) 2);
            GraphNode copy = graph.addCopy(first, out, fillFirst, fillSecond, fillFirst);

            assertThat(graph.nodes()).containsExactlyInAnyOrder(fillFirst, fillSecond, copy);
            assertThat(graph.roots()).containsExactlyInAnyOrder(fillFirst, fillSecond);
            assertThat(graph.dependents(fillFirst)).containsExactly(copy);
            assertThat(graph.dependents(copy)).isEmpty();
            assertThat(List.of(fillFirst.kind(), copy.kind()))
                    .containsExactly(GraphNode.Kind.FILL, GraphNode.Kind.COPY);
            assertThat(run(graph, out)).containsOnly(-2);

            graph.updateCopy(copy, second, out);
            assertThat(run(graph, out)).containsOnly(2);
            graph.updateFill(fillSecond, second, (byte) 3);
            assertThat(run(graph, out)).containsOnly(3);
            graph.addFill(out, (byte) 4, copy);
            assertThat(run(graph, out)).containsOnly(4);
        }
    }

    @Test
    void aChildIsACopyThatCanBeChangedInPlace() {
        try (Buffer buffer = device.allocate(4)) {
            Graph parent = cuda.newGraph(device);
            GraphNode node;
            try (Graph original = cuda.newGraph(device)) {
                GraphNode fill = original.addFill(buffer, (byte) 1);
                node = parent.addChild(original);
                original.updateFill(fill, buffer, (byte) 9);
            }
            assertThat(run(parent, buffer)).containsOnly(1);

            Graph child = parent.child(node);
            GraphNode inner = child.roots().getFirst();
            child.updateFill(inner, buffer, (byte) 2);
            assertThat(run(parent, buffer)).containsOnly(2);
            assertThatThrownBy(() -> parent.dependents(inner)).hasMessageContaining("not a node of this graph");

            parent.close();
            assertThatThrownBy(child::nodes).isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void aCapturedGraphReplaysAndKeepsWhatItUses() throws Exception {
        try (Vectors vectors = new Vectors(device)) {
            Kernel kernel = kernels.newKernel(code(SAXPY, "sm"), "saxpy");
            FutureTask<Graph> capture = new FutureTask<>(() -> cuda.capture(device, stream -> {
                kernels.launch("saxpy", stream, vectors.launch());
                Thread.yield();
                device.allocate(1 << 20).close();
                kernel.launch(stream, vectors.launch());
            }));
            Thread.startVirtualThread(capture);
            ExecutableGraph executable;
            try (Graph graph = capture.get()) {
                assertThat(graph.nodes())
                        .extracting(GraphNode::kind)
                        .containsExactly(GraphNode.Kind.KERNEL, GraphNode.Kind.KERNEL);
                assertThat(graph.dependents(graph.roots().getFirst())).hasSize(1);
                executable = graph.instantiate();
            }
            vectors.assertLaunched(0);
            kernel.close();
            vectors.x.close();

            Background<?> closing;
            executable.launch(vectors.stream);
            try (var _ = CudaDriver.stall(vectors.stream)) {
                executable.launch(vectors.stream);
                executable.launch(vectors.stream);
                closing = Background.run(executable::close).inside("StreamSynchronizer");
            }
            closing.result();
            vectors.assertLaunched(6);
        }
    }

    @Test
    void aCaptureRefusesWhatWouldWaitAndEndsWithItsCall() {
        List<Stream> escaped = new ArrayList<>();
        try (Buffer buffer = device.allocate(4);
                Event event = device.newEvent();
                Graph empty = cuda.newGraph(device);
                ExecutableGraph executable = empty.instantiate()) {
            List<Consumer<Stream>> refused = List.of(
                    Stream::synchronize,
                    Stream::isIdle,
                    stream -> stream.record(event),
                    stream -> stream.copy(MemorySegment.ofArray(new byte[4]), buffer),
                    executable::launch);
            for (Consumer<Stream> call : refused) {
                Consumer<Stream> fillFirst = stream -> {
                    escaped.add(stream);
                    stream.fill(buffer, (byte) 1);
                };
                assertThatThrownBy(() -> cuda.capture(device, fillFirst.andThen(call)))
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("captured");
            }

            assertThatThrownBy(() -> escaped.getFirst().fill(buffer, (byte) 1)).hasMessageContaining("closed");
        }
    }

    @Test
    void wrongNodesAndSizesAreRefused() {
        try (Graph graph = cuda.newGraph(device);
                Graph other = cuda.newGraph(device);
                Buffer small = device.allocate(4);
                Buffer large = device.allocate(8);
                Buffer empty = device.allocate(0)) {
            GraphNode fill = graph.addFill(small, (byte) 0);

            assertThatThrownBy(() -> other.addFill(small, (byte) 0, fill))
                    .hasMessageContaining("not a node of this graph");
            assertThatThrownBy(() -> graph.child(new GraphNode(fill.id(), GraphNode.Kind.CHILD)))
                    .hasMessageContaining("not a node");
            assertThatThrownBy(() -> graph.updateCopy(fill, small, large)).hasMessageContaining("of kind FILL");
            assertThatThrownBy(() -> graph.addCopy(large, small)).isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> graph.addCopy(small, small)).hasMessageContaining("overlap");
            assertThatThrownBy(() -> graph.addFill(empty, (byte) 0)).hasMessageContaining("empty");
            assertThat(graph.nodes()).containsExactly(fill);
        }
    }

    @Test
    void nodesCoverMoreThanFourGibibytes() {
        long bytes = (4L << 30) + 3;
        assumeTrue(device.freeMemory() > 3 * bytes, "needs a device with 13 GiB free");
        try (Graph graph = cuda.newGraph(device);
                Buffer from = device.allocate(bytes);
                Buffer to = device.allocate(bytes)) {
            graph.addCopy(from, to, graph.addFill(from, (byte) 7));

            assertThat(run(graph, to.slice(bytes - 8, 8))).containsOnly(7);
        }
    }
}
